package diff

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project"
	"github.com/appset/appset/source"
)

// Revisions compares two revisions of a Git repository, which is the one around
// c.Paths or else c.Dir. The head "" is the work tree, and the base "" is the head's
// merge base with the default branch. The checkout and the index are left alone.
//
// Each side has its own project file, manifests and inputs, and c is laid over both. Its
// plugins, Fetch, OCI and Stdin are asked once, and the answer serves both sides. Its
// Files and Report are not used. If it has no Branch, a base that names a branch gives one.
//
// A set or file that fails is not an error here. The report lists it as unknown
// and has its diagnostics: see [Report.Failed].
func Revisions(ctx context.Context, c project.Config, base, head string) (*Report, error) {
	top, err := findRepository(ctx, &c)
	if err != nil {
		return nil, err
	}
	clone := gitrepo.Clone{Dir: top, Cache: c.Cache}
	compared, err := resolve(ctx, clone, base, head)
	if err != nil {
		return nil, err
	}
	if c.Branch == "" && base != "" {
		if c.Branch, err = clone.BranchOf(ctx, base); err != nil {
			return nil, err
		}
	}
	before, after, err := buildBoth(ctx, c, clone, compared)
	if err != nil {
		return nil, err
	}
	if err := checkPaths(c.Paths, before, after); err != nil {
		return nil, err
	}

	plan := newComparison(before.Inventory, after.Inventory, after.project.RepoPath)
	plan.report.Compared, plan.opaque = compared, before.project.Opaque() // A change cannot excuse itself.
	if err := plan.compareApplications(ctx); err != nil {
		return nil, err
	}
	if render(ctx, plan.deployments, c.Progress); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	plan.compareResources()
	plan.hideSecrets()
	plan.listGaps()
	plan.listMessages(before.messages, append(after.messages, plan.check(ctx, top, len(c.Paths) > 0, before, after)...))
	plan.noteSets()
	plan.noteRevisions(before, after, c.NoProjectFile)
	if len(c.Paths) == 0 {
		if err := plan.explainEmptyPlan(ctx, clone, before, after); err != nil {
			return nil, err
		}
	}
	plan.report.sort()
	return &plan.report, nil
}

// A revision is one side of a repository.
type revision struct {
	*inventory.Inventory
	project  *project.Project
	commit   string // as the side is told it
	messages []message
}

// buildBoth builds the inventories side by side.
func buildBoth(ctx context.Context, c project.Config, clone gitrepo.Clone, commits Compared) (base, head *revision, err error) {
	c.Files = nil
	baseConfig, headConfig := c.Twins()
	baseConfig.IsLenient = true
	baseFiles, err := clone.Open(ctx, commits.Base)
	if err != nil {
		return nil, nil, err
	}
	if commits.Head != "" {
		if headConfig.Files, err = clone.Open(ctx, commits.Head); err != nil {
			return nil, nil, err
		}
	}
	// The base is told the head's commit, so that what has the ID in it differs only if more does.
	tree := repofs.New(baseFiles, nil, config.Limits(c.Limits))
	if tree.CommitID, err = clone.Commit(ctx, cmp.Or(commits.Head, "HEAD")); err != nil {
		return nil, nil, err
	}
	baseConfig.Files = tree

	base, head = &revision{commit: tree.CommitID}, &revision{commit: tree.CommitID}
	var building sync.WaitGroup
	building.Go(func() { base.build(ctx, baseConfig, nil) })
	head.build(ctx, headConfig, func() *inventory.Inventory {
		building.Wait()
		return base.Inventory
	})
	building.Wait()
	return base, head, context.Cause(ctx)
}

func (r *revision) build(ctx context.Context, c project.Config, base func() *inventory.Inventory) {
	c.Report = func(d *diag.Diagnostic) { r.messages = append(r.messages, message{Diagnostic: d}) }
	r.project = project.Open(ctx, c)
	r.Inventory, _ = r.project.Inventory(ctx, inventory.Options{ // The caller looks at the context.
		Depth: inventory.Tree, AsController: true, Base: base,
		Report: func(n *inventory.Node, d *diag.Diagnostic) { r.messages = append(r.messages, message{d, n}) },
	})
	for _, d := range r.project.Absent() {
		if d.Code == diag.Project {
			notice := &diag.Diagnostic{Severity: diag.Notice, Code: d.Code, Position: d.Position, Message: d.Message + ", so it holds no sets", Hint: "if it has moved, give its new path here"}
			if r.project.Policy.Apply(notice) {
				c.Report(notice)
			}
		}
	}
}

// checkPaths keeps a mistyped path, or one that has only workloads, from passing as one without changes.
func checkPaths(paths []string, base, head *revision) error {
	fail := func(file, message, hint string) error {
		return &diag.Diagnostic{Severity: diag.Error, Code: diag.Input, Position: diag.Position{File: file}, Message: message, Hint: hint}
	}
	for _, d := range head.project.Absent() {
		if d.Code != diag.Project && slices.ContainsFunc(base.project.Absent(), func(old *diag.Diagnostic) bool { return old.Position == d.Position }) {
			return fail(d.Position.File, "neither the base nor the head has this path", "")
		}
	}
	if len(paths) > 0 && isEmpty(base, head) {
		return fail(paths[0], "neither the base nor the head has an ApplicationSet or an Application here", "name the manifests that deploy it, or no path at all")
	}
	return nil
}

func isEmpty(sides ...*revision) bool {
	return !slices.ContainsFunc(sides, func(r *revision) bool {
		return slices.ContainsFunc(r.Roots, func(root *inventory.Node) bool { return len(root.Children) > 0 || root.Gap != nil })
	})
}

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
	if r.ReadsCommit = slices.ContainsFunc(c.head, func(e *entry) bool { return e.readsCommit(head.commit) }); r.ReadsCommit {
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
	return c.explains[e.Node] && e.Application == nil && (!e.Gap.Reason.IsBroken() || hasClash)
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
