package check

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	return &clone{urls, names, isComplete}
}

// notBranchOrTag matches a commit's ID, a range of versions, and a ref that no clone fetches.
var notBranchOrTag = regexp.MustCompile(`^[0-9a-fA-F]{7,}$|[*^~<>=| ]|\.[xX]$|^refs/`)

// checkRevisions finds a branch or tag that this repository lacks. A clone in CI often has only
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
		if !c.clone.lacks(s, name) {
			continue
		}
		if _, err := n.Installation.Renderer.OpenRepo(ctx, s.RepoURL, s.TargetRevision); err == nil {
			continue // It has been fetched, or the work tree stands for it.
		}
		meant := mistakes.Meant(name, append([]string{"HEAD"}, c.clone.names...))
		if meant == "" && !c.clone.isComplete {
			continue
		}
		f := c.atField(n, diag.MissingRevision, field+".targetRevision", "the repository has no branch or tag %s, as far as this clone knows", data.Describe(name))
		if meant != "" {
			f.hint = fmt.Sprintf("did you mean %q?", meant)
		} else {
			f.hint = cmp.Or(suggest.Hint(name, c.clone.names), "push it or, if it is new, run git fetch")
		}
	}
}

// lacks reports whether a source reads this repository at a branch or tag that the clone does not have.
func (c *clone) lacks(s *api.Source, name string) bool {
	_, has := slices.BinarySearch(c.names, name)
	return !has && name != "" && name != "HEAD" && s.Chart == "" && !notBranchOrTag.MatchString(name) && !hasPlaceholder(name) &&
		slices.ContainsFunc(c.urls, func(url string) bool { return gitrepo.SameURL(url, s.RepoURL) })
}
