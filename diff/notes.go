package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

const (
	baseLacksProjectFile = "Only the head has .appset.yaml, so the base was read without its clusters, rows and sources. " +
		"That may account for this report. Merge that file first, or pass the inputs as flags, such as --clusters."
	bothLackProjectFile = "Neither side has .appset.yaml, which names the clusters, the rows and separate installations. " +
		"That may account for what is unknown here. Write it with 'appset init' and commit it: each side reads only its own."
)

// noteRevisions remarks on how the two sides were read.
func (c *comparison) noteRevisions(base, head *revision, ignoresProjectFile bool) {
	r := &c.report
	note := func(text string) { r.Notes = append(r.Notes, text) }
	if c.volatile != nil && head.project.Policy.Apply(c.volatile) {
		r.Diagnostics = append(r.Diagnostics, c.volatile)
	}
	r.ReadsCommit = slices.ContainsFunc(c.head, func(e *entry) bool { return e.readsCommit(head.commit) })
	if r.ReadsCommit {
		note("Some Applications have the ID of the commit in them. That changes with each commit, and is not listed.")
	}
	projectFile := func(side *revision) []byte {
		for name, content := range side.project.Manifests() {
			if name == side.project.File {
				return content
			}
		}
		return nil
	}
	switch old, now := base.project.File, head.project.File; {
	case old == "" && now == "" && !ignoresProjectFile && slices.ContainsFunc(slices.Concat(c.base, c.head), c.needsProjectFile):
		note(bothLackProjectFile)
	case len(r.Changes)+len(r.Resources)+len(r.Unknown) == 0:
	case old == "" && now != "":
		note(baseLacksProjectFile)
	case !bytes.Equal(projectFile(base), projectFile(head)):
		note(head.project.RepoPath(cmp.Or(now, old)) + " differs between the sides. It decides what is read and not what is deployed, so it may account for some of this report.")
	}
}

// needsProjectFile reports whether a set or a root is unknown for a reason that a project file can remove.
func (c *comparison) needsProjectFile(e *entry) bool {
	hasClash := slices.ContainsFunc(e.Diagnostics, func(d *diag.Diagnostic) bool { return d.Code == diag.DuplicateName })
	return c.explains[e.Node] && e.Application == nil && e.Gap.Reason != inventory.OtherLanguage && (!e.Gap.Reason.IsBroken() || hasClash)
}

// readsCommit reports whether an Application has a commit's ID from a row's origin, or from a build variable.
func (e *entry) readsCommit(commit string) bool {
	if e.Build == nil || e.Application == nil {
		return false
	}
	if e.IsGenerated() && e.Node == e.Parent.Children[0] && slices.ContainsFunc(generators.All(e.Parent.Set.ApplicationSet), hasOrigin) {
		const shortest = 7
		if text, _ := json.Marshal(e.Application); bytes.Contains(text, []byte(commit[:shortest])) { // It has been compared, so it encodes.
			return true
		}
	}
	return slices.ContainsFunc(e.Build.Sources, func(s source.Prepared) bool {
		if s.Helm == nil && s.Kustomize == nil && s.Directory == nil || s.Chart != "" {
			return false
		}
		text, _ := json.Marshal(&s.Source) // It has come from JSON or YAML.
		return bytes.Contains(text, []byte("ARGOCD_APP_REVISION"))
	})
}

func hasOrigin(g api.Generator) bool { return g.Git != nil && g.Git.OriginParam != "" }
