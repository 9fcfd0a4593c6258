package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/data"
)

// API is one JSON API with one set of credentials. As an [http.RoundTripper] it
// serves the providers' own clients, which so never hold a token, and get either
// valid JSON or an error.
type API struct {
	Base    *url.URL
	Limits  config.Limits
	Secrets *Secrets
	Memo    Memo

	header    http.Header
	transport *Transport
}

// NewAPI returns an API that makes anonymous calls to base. Each has the header, which may be nil.
func NewAPI(base *url.URL, header http.Header, transport *Transport, limits config.Limits) *API {
	return &API{Base: base, Limits: limits, Secrets: &Secrets{}, header: header, transport: transport}
}

// SignedIn returns an API that sends a header with each call. The header's
// value is the scheme, such as "Bearer ", and the secret.
func (a *API) SignedIn(header, scheme, secret string) *API {
	a.Secrets.Add(secret)
	signed := NewAPI(a.Base, http.Header{}, a.transport, a.Limits)
	signed.Secrets = a.Secrets
	maps.Copy(signed.header, a.header)
	signed.header.Set(header, scheme+secret)
	return signed
}

// HTTPClient returns a client that makes its calls through a.
func (a *API) HTTPClient() *http.Client { return &http.Client{Transport: a} }

// RoundTrip makes a call. Its error is a *[CallError].
func (a *API) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := a.call(request)
	if err != nil {
		return nil, &CallError{Method: request.Method, URL: request.URL.Redacted(), Err: err}
	}
	return response, nil
}

func (a *API) call(request *http.Request) (*http.Response, error) {
	switch {
	case !mayFollow(a.Base, request.URL):
		return nil, fmt.Errorf("%s links to another host, which is not followed", a.Base.Host)
	case climbs(request.URL):
		return nil, errors.New(`a name or path may not hold ".."`)
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "appset")
	maps.Copy(request.Header, a.header)

	client := http.Client{Transport: a.transport, CheckRedirect: stayOnHost}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // the *url.Error around it repeats the URL
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff")) // Azure DevOps may send one
	switch {
	case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated:
		return nil, &StatusError{Code: response.StatusCode, body: body, said: a.Secrets.hide(messageIn(body))}
	case len(bytes.TrimSpace(body)) == 0:
		return nil, errors.New("the reply is empty")
	case string(bytes.TrimSpace(body)) == "null": // A client would decode it as an empty list.
		return nil, ErrNull
	case !json.Valid(body):
		return nil, fmt.Errorf("the reply is not valid JSON (its type is %q)", response.Header.Get("Content-Type"))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// stayOnHost refuses a redirect to another host. To follow it without the token
// could give the part of a list that is public.
func stayOnHost(next *http.Request, via []*http.Request) error {
	switch {
	case !mayFollow(via[len(via)-1].URL, next.URL):
		return fmt.Errorf("it redirects to another host, %s://%s, which is not followed", next.URL.Scheme, next.URL.Host)
	case len(via) >= 10:
		return errors.New("it redirects without end")
	}
	return nil
}

// URL returns the address of a path below the base. It escapes each segment.
func (a *API) URL(query url.Values, segments ...string) string {
	var address strings.Builder
	address.WriteString(strings.TrimSuffix(a.Base.String(), "/"))
	for _, segment := range segments {
		address.WriteString("/" + url.PathEscape(segment))
	}
	if len(query) > 0 {
		address.WriteString("?" + query.Encode())
	}
	return address.String()
}

// Get decodes the reply from an address.
func Get[T any](ctx context.Context, a *API, address string) (reply T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return reply, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := a.RoundTrip(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	return reply, json.NewDecoder(response.Body).Decode(&reply)
}

// ErrNull is a reply that is JSON's null.
var ErrNull = errors.New("the reply is null")

// CallError is a call that failed.
type CallError struct {
	Method, URL string
	Err         error
}

func (e *CallError) Error() string { return e.Method + " " + e.URL + ": " + e.Err.Error() }
func (e *CallError) Unwrap() error { return e.Err }

// StatusError is a reply that holds no answer.
type StatusError struct {
	Code int

	// OnLaterPage says that a part of the list had been read, so that a 404 does
	// not mean that there is no list.
	OnLaterPage bool

	body []byte
	said string
}

func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("status %d %s", e.Code, http.StatusText(e.Code)))
	if e.said == "" {
		return status
	}
	return fmt.Sprintf("%s: %q", status, data.Shorten(e.said))
}

// HasStatus reports whether a call, or the first of a list, got a status.
func HasStatus(err error, code int) bool {
	var status *StatusError
	return errors.As(err, &status) && !status.OnLaterPage && status.Code == code
}

// IsNotFound reports whether what was asked for does not exist.
func IsNotFound(err error) bool { return HasStatus(err, http.StatusNotFound) }

// Mentions reports whether a call, or the first of a list, was refused with a
// reply that holds some text.
func Mentions(err error, text string) bool {
	var status *StatusError
	return errors.As(err, &status) && !status.OnLaterPage && bytes.Contains(status.body, []byte(text))
}

// messageIn returns the explanation in a provider's refusal, if it has one.
func messageIn(body []byte) string {
	type message struct{ Message string }
	var reply struct {
		Message string    // GitHub, GitLab, Gitea and Azure DevOps
		Error   message   // Bitbucket Cloud
		Errors  []message // Bitbucket Server
	}
	_ = json.Unmarshal(body, &reply) // the status must do where it is no JSON
	if len(reply.Errors) > 0 {
		return cmp.Or(reply.Message, reply.Errors[0].Message)
	}
	return cmp.Or(reply.Message, reply.Error.Message)
}
