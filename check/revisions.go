package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/mistakes"
	"github.com/appset/appset/internal/suggest"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// A clone is what the work tree knows of its repository. It has no URLs if git cannot tell.
type clone struct {
	urls, names []string
	isComplete  bool
	dir         string
	// isAbsent remembers the answers for commits and ranges.
	isAbsent map[string]bool
}

func readClone(ctx context.Context, dir string) *clone {
	top, urls, err := gitrepo.WorkTree(ctx, dir)
	if err != nil || top == "" {
		return &clone{}
	}
	names, isComplete, err := gitrepo.Clone{Dir: top}.Names(ctx)
	if err != nil {
		return &clone{}
	}
	return &clone{urls: urls, names: names, isComplete: isComplete, dir: top, isAbsent: map[string]bool{}}
}

var (
	commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,}$`)
	// notAName matches a range of versions, and a ref that no clone fetches.
	notAName = regexp.MustCompile(`[*^~<>=| ]|\.[xX]$|^refs/`)
)

// checkRevisions finds a revision that this repository lacks. A clone in CI often has only
// some of the branches. There, only a name that looks like a typo gets a notice.
func (c *Checker) checkRevisions(ctx context.Context, n *inventory.Node) {
	// A hydrator makes its branch itself.
	if c.options.Dir == "" || n.Build == nil || n.Application.Spec.SourceHydrator != nil ||
		!slices.ContainsFunc(n.Build.Problems, func(p *source.Unknown) bool { return p.Reason == source.NotHere }) {
		return
	}
	if c.clone == nil {
		c.clone = readClone(ctx, c.options.Dir)
	}
	for field, s := range sourcesOf(n) {
		name := strings.TrimPrefix(strings.TrimPrefix(s.TargetRevision, "refs/heads/"), "refs/tags/")
		what := c.clone.lacks(ctx, s, name)
		if what == "" {
			continue
		}
		if _, err := n.Installation.Renderer.OpenRepo(ctx, s.RepoURL, s.TargetRevision); err == nil {
			continue // It has been fetched, or the work tree stands for it.
		}
		var meant, nearest string
		if what == branchOrTag {
			meant = mistakes.Meant(name, append([]string{"HEAD"}, c.clone.names...))
			nearest = suggest.Hint(name, c.clone.names)
		}
		if meant == "" && !c.clone.isComplete {
			continue
		}
		f := c.atField(n, diag.MissingRevision, field+".targetRevision", "the repository has no %s %s, as far as this clone knows", what, data.Describe(name))
		if meant != "" {
			f.hint = fmt.Sprintf("did you mean %q?", meant)
		} else {
			f.hint = cmp.Or(nearest, "push it or, if it is new, run git fetch")
		}
	}
}

const branchOrTag = "branch or tag"

// lacks says what kind of revision a source reads, if that is of this repository and the
// clone does not have it. Otherwise it returns "".
func (c *clone) lacks(ctx context.Context, s *api.Source, name string) (what string) {
	_, has := slices.BinarySearch(c.names, name)
	isOurs := s.Chart == "" && slices.ContainsFunc(c.urls, func(url string) bool { return gitrepo.SameURL(url, s.RepoURL) })
	_, notARange := semver.NewConstraint(name)
	switch {
	case has || !isOurs || name == "" || name == "HEAD":
		return ""
	case commitID.MatchString(name):
		what = "commit"
	case notAName.MatchString(name) && notARange == nil:
		what = "tag in the range"
	case notAName.MatchString(name) || hasPlaceholder(name):
		return ""
	default:
		return branchOrTag
	}
	if _, isKnown := c.isAbsent[name]; !isKnown && c.isComplete {
		_, err := gitrepo.Clone{Dir: c.dir}.Pinned(ctx, name)
		c.isAbsent[name] = errors.Is(err, gitrepo.ErrNotFetched)
	}
	if !c.isAbsent[name] {
		return ""
	}
	return what
}
