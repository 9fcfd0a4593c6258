package rest

import (
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Secrets keeps tokens out of messages, into which a server may echo them.
type Secrets struct {
	mu    sync.Mutex
	forms []string
}

// Add notes a secret, also as it looks in a URL or in quotes.
func (s *Secrets) Add(secret string) {
	if secret == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	quoted := strconv.Quote(secret)
	for _, form := range []string{secret, url.QueryEscape(secret), quoted[1 : len(quoted)-1]} {
		if !slices.Contains(s.forms, form) {
			s.forms = append(s.forms, form)
		}
	}
}

// AddBasic notes a password, and returns it as Basic authentication sends it.
func (s *Secrets) AddBasic(user, password string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	s.Add(encoded)
	s.Add(password)
	return encoded
}

// hide returns text without the secrets.
func (s *Secrets) hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range s.forms {
		text = strings.ReplaceAll(text, form, "[token]")
	}
	return text
}

// HideIn returns err, or only its text if that has to be cleared of a secret.
func (s *Secrets) HideIn(err error) error {
	if err == nil {
		return nil
	}
	if text := s.hide(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}
