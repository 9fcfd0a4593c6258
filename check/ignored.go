package check

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/inventory"
)

// sourcesOf yields the field and the value of each source that Argo CD reads, unless it has a hydrator.
func sourcesOf(n *inventory.Node) iter.Seq2[string, *api.Source] {
	return func(yield func(string, *api.Source) bool) {
		switch spec := &n.Application.Spec; {
		case spec.SourceHydrator != nil:
		case len(spec.Sources) == 0 && spec.Source != nil:
			yield("spec.source", spec.Source)
		default:
			for i := range spec.Sources {
				if !yield("spec.sources["+strconv.Itoa(i)+"]", &spec.Sources[i]) {
					return
				}
			}
		}
	}
}

var spaceInAlternatives = regexp.MustCompile(`\{[^{}]*, [^{}]*\}`)

// checkIgnoredSettings finds what is written in an Application and has no effect.
func (c *Checker) checkIgnoredSettings(n *inventory.Node) {
	spec := &n.Application.Spec
	if s := spec.Source; s != nil && len(spec.Sources) > 0 && (s.RepoURL+s.Path+s.Chart != "" || s.Helm != nil || s.Kustomize != nil) {
		c.atField(n, diag.IgnoredSource, "spec.source", "Argo CD ignores source, since the Application also has sources").
			hint = "move it into sources, or remove it"
	}
	preserves := n.SyncPolicy.PreserveResourcesOnDeletion
	if preserves != nil && *preserves && slices.ContainsFunc(n.Application.Finalizers, isCascading) {
		c.atField(n, diag.NotPreserved, "metadata.finalizers", "preserveResourcesOnDeletion has no effect, since the template's own finalizer deletes the resources").
			hint = "take " + api.ResourcesFinalizer + " out of the template"
	}
	for field, s := range sourcesOf(n) {
		if strings.HasPrefix(s.RepoURL, "oci://") && s.Chart != "" && path.Base(s.RepoURL) != s.Chart && !hasPlaceholder(s.RepoURL+s.Chart) {
			c.atField(n, diag.IgnoredChart, field+".chart", "Argo CD does not add the chart %s to a repoURL that starts with oci://", data.Describe(s.Chart)).
				hint = "take oci:// off the repoURL"
		}
		if s.Directory == nil {
			continue
		}
		c.checkPattern(n, field+".directory.include", s.Directory.Include)
		c.checkPattern(n, field+".directory.exclude", s.Directory.Exclude)
	}
}

// checkPattern finds white space that keeps a directory's pattern from matching what was meant.
func (c *Checker) checkPattern(n *inventory.Node, field, pattern string) {
	switch {
	case strings.Contains(pattern, "\n"):
		c.atField(n, diag.SpaceInPattern, field, "%s is one pattern, and matches no file because of its line break", data.Describe(pattern)).
			hint = "write it on one line, as in '{a.yaml,b.yaml}'"
	case spaceInAlternatives.MatchString(pattern):
		c.atField(n, diag.SpaceInPattern, field, "in %s, what follows a comma matches only names that start with a space", data.Describe(pattern)).
			hint = "remove the space"
	}
}

func isCascading(finalizer string) bool { return strings.HasPrefix(finalizer, api.ResourcesFinalizer) }
