package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/memo"
)

const ociScheme = "oci://"

// Charts gets charts from Helm repositories and OCI registries, and keeps each in a
// folder with its digest. One value gives the same answer each time that it is
// asked. It is safe for concurrent use, and any number of processes may share the folder.
type Charts struct {
	// Dir is the folder. If it is empty, nothing is kept.
	Dir string
	// Fetch allows the network. The user's helm then pulls what the folder lacks, and
	// each range of versions, with the credentials that it has.
	Fetch bool

	answers memo.Map[[3]string, []byte]
	known   memo.Map[struct{}, []helmRepository]
}

// A helmRepository is one that the user has added to Helm.
type helmRepository struct{ Name, URL string }

// fetchTimeout bounds fetching one chart or file.
const fetchTimeout = 5 * time.Minute

// Open returns a chart's archive. The URL is a Helm repository's, an alias of one
// such as @stable, or oci:// and a registry's path.
func (c *Charts) Open(ctx context.Context, repoURL, name, version string) ([]byte, error) {
	key := [3]string{strings.TrimRight(repoURL, "/"), name, version}
	return c.answers.Get(key, func() ([]byte, error) {
		_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
		isPinned := err == nil && c.Dir != ""
		file := filepath.Join(c.Dir, fmt.Sprintf("%x", sha256.Sum256(asJSON(key))))
		if isPinned {
			if content, isWhole := readKept(file); isWhole {
				return content, nil
			}
		}
		what := gitrepo.Redact(fmt.Sprintf("the chart %s %s of %s", name, version, repoURL))
		if !c.Fetch {
			return nil, &diag.Diagnostic{Severity: diag.Error, Code: diag.MissingInput, Message: what + " has not been fetched", Hint: passFetch}
		}
		content, err := c.pull(ctx, key[0], name, version)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be fetched: %w", what, err)
		}
		if isPinned {
			_ = keep(file, content) // The chart serves this run even if the disk is full.
		}
		return content, nil
	})
}

// readKept returns the archive in a file that starts with its digest.
func readKept(file string) (content []byte, isWhole bool) {
	kept, _ := os.ReadFile(file) // A file that is absent is as good as a damaged one.
	recorded, content, _ := bytes.Cut(kept, []byte("\n"))
	return content, string(recorded) == digestLine(content)
}

func digestLine(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// keep replaces a file in one step, so that no reader sees half of it.
func keep(file string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	out, err := os.CreateTemp(filepath.Dir(file), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	_, err = out.Write(append([]byte(digestLine(content)+"\n"), content...))
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), file)
}

// notInIndex matches what Helm says of a repository that has answered. A registry
// gives the same answer for what it lacks and for what it keeps from strangers.
var notInIndex = regexp.MustCompile(`chart "[^"]*".* not found in .*(repository|index)`)

// pull runs helm pull in a folder of its own, which also takes the repository's index.
func (c *Charts) pull(ctx context.Context, repoURL, name, version string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	dir, err := os.MkdirTemp("", "appset-chart-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	args := []string{"pull", "--version=" + version, "--destination=" + dir}
	switch added := c.addedAs(ctx, dir, repoURL); {
	case strings.Contains(name, ":") || strings.Contains(name, ".."):
		return nil, errors.New("no chart can have that name")
	case strings.HasPrefix(repoURL, ociScheme):
		if isLoopback(repoURL) {
			args = append(args, "--plain-http")
		}
		args = append(args, "--", repoURL+"/"+name)
	case added != "": // Helm uses its credentials only for a repository that is called by its name.
		if _, err := helm(ctx, dir, "repo", "update", "--", added); err != nil {
			return nil, err
		}
		args = append(args, "--", added+"/"+name)
	case isWebURL(repoURL):
		args = append(args, "--repo="+repoURL, "--", name)
	default:
		return nil, errors.New("the repository is no http, https or oci URL, and none that 'helm repo list' shows")
	}
	if _, err := helm(ctx, dir, args...); err != nil {
		if notInIndex.MatchString(err.Error()) {
			err = &Unknown{Reason: NotFound, Message: "the repository's index does not list it", Cause: err}
		}
		return nil, err
	}
	archives, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
	if len(archives) != 1 {
		return nil, errors.New("helm pull gave no archive")
	}
	return os.ReadFile(archives[0])
}

// addedAs returns the name under which the user has added a repository, or "".
func (c *Charts) addedAs(ctx context.Context, dir, repoURL string) string {
	known, _ := c.known.Get(struct{}{}, func() (known []helmRepository, _ error) {
		list, _ := helm(ctx, dir, "repo", "list", "--output=json") // It fails if there is none.
		return known, json.Unmarshal([]byte(list), &known)
	})
	for _, repository := range known {
		if strings.TrimRight(repository.URL, "/") == repoURL || repository.Name == aliasIn(repoURL) {
			return repository.Name
		}
	}
	return ""
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// helm runs the user's Helm with their whole environment. It reads no file of a repository.
func helm(ctx context.Context, dir string, args ...string) (string, error) {
	program, err := exec.LookPath("helm")
	if err != nil {
		return "", missingProgram("helm")
	}
	const mostOutput = 1 << 20
	output, message, err := execute(ctx, dir, append(os.Environ(), "HELM_REPOSITORY_CACHE="+filepath.Join(dir, "indexes")), mostOutput, program, args...)
	if message != "" {
		return "", errors.New(message)
	}
	return output, err
}
