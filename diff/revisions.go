package diff

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project"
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

	plan, err := compareRevisions(ctx, before, after, c.Progress)
	if err != nil {
		return nil, err
	}
	// Only the plan shows that a cluster's Secret leaves Git and stays in Argo CD, where the sets still see it.
	if kept := plan.secretsThatStay(after.LostClusters); len(kept) > 0 {
		after.build(ctx, func() *inventory.Inventory { return before.Inventory }, kept)
		if plan, err = compareRevisions(ctx, before, after, c.Progress); err != nil {
			return nil, err
		}
	}
	plan.report.Compared, plan.opaque = compared, before.project.Opaque() // A change cannot excuse itself.
	plan.hideSecrets()
	plan.listGaps()
	if len(c.Paths) == 0 {
		if err := plan.listUnread(ctx, clone, before, after); err != nil {
			return nil, err
		}
	}
	plan.listMessages(before.messages, append(after.messages, plan.check(ctx, top, len(c.Paths) > 0, before, after)...))
	plan.noteSets()
	plan.noteRevisions(before, after, c.NoProjectFile)
	plan.report.sort()
	return &plan.report, nil
}

// compareRevisions lists what happens to the Applications and their resources.
func compareRevisions(ctx context.Context, before, after *revision, progress func(done, all int)) (*comparison, error) {
	plan := newComparison(before.Inventory, after.Inventory, after.project.RepoPath)
	if err := plan.compareApplications(ctx); err != nil {
		return nil, err
	}
	render(ctx, plan.deployments, progress)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	plan.compareResources()
	return plan, nil
}

// A revision is one side of a repository.
type revision struct {
	*inventory.Inventory
	config   project.Config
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

	base, head = &revision{config: baseConfig, commit: tree.CommitID}, &revision{config: headConfig, commit: tree.CommitID}
	var building sync.WaitGroup
	building.Go(func() { base.build(ctx, nil, nil) })
	head.build(ctx, func() *inventory.Inventory {
		building.Wait()
		return base.Inventory
	}, nil)
	building.Wait()
	return base, head, context.Cause(ctx)
}

func (r *revision) build(ctx context.Context, base func() *inventory.Inventory, keptClusters []string) {
	c := r.config
	r.messages = nil
	c.Report = func(d *diag.Diagnostic) { r.messages = append(r.messages, message{Diagnostic: d}) }
	r.project = project.Open(ctx, c)
	r.Inventory, _ = r.project.Inventory(ctx, inventory.Options{ // The caller looks at the context.
		Depth: inventory.Tree, AsController: true, GuessSets: true, Base: base, KeptClusters: keptClusters,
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
		return slices.ContainsFunc(r.Roots, func(root *inventory.Node) bool {
			return len(root.Children) > 0 || root.Gap != nil && root.Gap.Reason != inventory.OtherLanguage
		})
	})
}
