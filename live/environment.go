package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/appset/appset/live/internal/githost"
	"github.com/appset/appset/live/internal/rest"
)

// defaultVariables hold the tokens for the providers' own public hosts.
var defaultVariables = map[string][]string{
	githost.GitHub.Key:         {"GITHUB_TOKEN", "GH_TOKEN"},
	githost.GitLab.Key:         {"GITLAB_TOKEN"},
	githost.BitbucketCloud.Key: {"BITBUCKET_TOKEN"},
	githost.AzureDevOps.Key:    {"AZURE_DEVOPS_TOKEN", "AZURE_DEVOPS_EXT_PAT"},
}

// FromEnvironment returns the [Authorizer] for a program that a user runs. It
// allows every address, and ignores the Secrets that a manifest names.
//
// The map variables gives the environment variable that holds the token for an
// address. A server gets the token of the longest address that it is under (see
// [Server.Under]). For a registry the variable may hold "user:password", and an
// http:// address has it called without TLS.
//
// Failing that, a provider's own public host gets GITHUB_TOKEN or GH_TOKEN,
// GITLAB_TOKEN, BITBUCKET_TOKEN, or AZURE_DEVOPS_TOKEN or AZURE_DEVOPS_EXT_PAT,
// and a registry gets what "docker login" has stored for it. A manifest that turns
// off the check of a public host's certificate gets an error in place of that token.
func FromEnvironment(variables map[string]string) (Authorizer, error) {
	addresses := slices.SortedFunc(maps.Keys(variables), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	tokens := map[string]string{}
	for _, address := range addresses {
		if _, err := rest.ParseAddress(address); err != nil {
			return nil, fmt.Errorf("the address for a token %w", err)
		}
		tokens[address] = strings.TrimSpace(os.Getenv(variables[address]))
		if tokens[address] == "" { // The name is left out, since it may be the token itself by mistake.
			return nil, fmt.Errorf("the environment variable for %s is not set or is empty; give its name, with no $", address)
		}
	}
	return func(ctx context.Context, server Server) (Credentials, error) {
		if server.Provider == ociProvider {
			return forRegistry(ctx, server, addresses, tokens)
		}
		if i := slices.IndexFunc(addresses, server.Under); i >= 0 {
			return Credentials{Token: tokens[addresses[i]]}, nil
		}
		return forPublicHost(server)
	}, nil
}

// forPublicHost gives a token that the user has set for other tools too, so a
// manifest may not have it sent over a connection that anyone could have taken over.
func forPublicHost(server Server) (Credentials, error) {
	if !server.Default {
		return Credentials{}, nil
	}
	for _, variable := range defaultVariables[server.Provider] {
		token := os.Getenv(variable)
		if token == "" {
			continue
		}
		if server.Insecure {
			return Credentials{}, fmt.Errorf("%s is not sent to %s with no check of its certificate; remove insecure from the generator", variable, server.URL)
		}
		return Credentials{Token: token}, nil
	}
	return Credentials{}, nil
}

func forRegistry(ctx context.Context, server Server, addresses []string, tokens map[string]string) (Credentials, error) {
	plain := Server{URL: strings.Replace(server.URL, "https://", "http://", 1)}
	for _, address := range addresses {
		if server.Under(address) || plain.Under(address) {
			given := Credentials{Token: tokens[address], PlainHTTP: plain.Under(address)}
			if user, password, ok := strings.Cut(given.Token, ":"); ok {
				given.Username, given.Token = user, password
			}
			return given, nil
		}
	}

	address, err := url.Parse(server.URL)
	if err != nil {
		return Credentials{}, err
	}
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return Credentials{}, fmt.Errorf("read Docker's credentials: %w", err)
	}
	stored, err := store.Get(ctx, credentials.ServerAddressFromRegistry(address.Host))
	if err != nil {
		return Credentials{}, fmt.Errorf("get Docker's credentials for %s: %w", address.Host, err)
	}
	return Credentials{Username: stored.Username, Token: stored.Password, refreshToken: stored.RefreshToken}, nil
}
