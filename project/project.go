package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"sync"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project/internal/projectfile"
	"github.com/appset/appset/source"
)

// A Project is a repository with its settings. Files are named as in messages: as
// the caller wrote them, or else relative to [Config.Dir].
type Project struct {
	// Root is the absolute path of the top of the work tree. Outside Git it is
	// the project file's folder, or else [Config.Dir].
	Root string
	// File names the project file. It is empty if none was used.
	File string

	// Limits and Policy are the caller's, laid over those at the top of the
	// project file. Each set has its installation's in its Options.
	Limits appset.Limits
	Policy diag.Policy

	// Sets are those that [Load] found.
	Sets []*Set
	// Failures lists what Load could not read, and what it passed over. None of
	// that is known to be gone.
	Failures []*inventory.Node
	// Built names the overlays and charts that Load has read whole, whether they had a set or not.
	Built []string

	loader  *loader
	content []byte // of the project file
}

// A Set is an ApplicationSet of a project, with what it takes to run it.
type Set = inventory.Set

// A loader is the state of one [Project].
type loader struct {
	Config
	*workspace
	project *Project
	file    *projectfile.File // nil without a project file
	repos   repositories

	all    []*installation
	chosen []*installation // those that the caller's paths or installation leave
	// failures are roots for what went wrong before there were any.
	failures []*inventory.Root
	// built has the files that the project file's sources are made of.
	built map[string]bool
	// private has the files of clusters, whose lines no message may quote.
	private  map[string]bool
	searches []*search
}

// Open reads the project file and the files of clusters and rows that c names. What
// goes wrong is a gap in the Project's inventory.
func Open(ctx context.Context, c Config) *Project {
	c.Builds, c.Charts = cmp.Or(c.Builds, &source.Cache{}), cmp.Or(c.Charts, &source.Charts{})
	l := &loader{Config: c, workspace: newWorkspace(c), built: map[string]bool{}, private: map[string]bool{}}
	l.project = &Project{Root: l.root, Limits: c.Limits, Policy: c.Policy, loader: l}
	if len(c.Paths)+len(c.Manifests) == 0 { // The tree may run a set more than once.
		l.Plugins = askingOnce(c.Plugins)
	}
	l.all = l.installations(ctx)
	for _, in := range l.all {
		l.loadInputs(ctx, in)
		l.listSources(ctx, in)
	}
	l.choose(ctx)
	return l.project
}

// failWhole records an error that may hide anything.
func (l *loader) failWhole(err error) {
	l.failures = append(l.failures, &inventory.Root{Settings: &inventory.Settings{}, File: diag.All(err)[0].Position.File, Err: err, HidesAll: true})
}

// Inventory builds the inventory of the project's roots. The Config's Report gets its
// diagnostics, unless the options have their own. It fails only if the context ends.
func (p *Project) Inventory(ctx context.Context, options inventory.Options) (*inventory.Inventory, error) {
	l := p.loader
	installations := l.chosen
	if l.Installation != "" && len(l.Paths)+len(l.Manifests) == 0 && len(l.chosen) > 0 {
		installations, options.Installation = l.all, l.Installation
	}
	roots := slices.Clone(l.failures)
	l.searches = nil
	for _, in := range installations {
		roots = append(roots, l.rootsOf(ctx, in, options.Depth)...)
	}
	if l.Report != nil {
		var isReported sync.Map // Several installations and sets may read one file.
		reportOnce := func(d *diag.Diagnostic) {
			if _, isRepeated := isReported.LoadOrStore(d.Error(), true); !isRepeated {
				l.Report(d)
			}
		}
		for _, in := range l.chosen {
			for _, d := range in.messages {
				reportOnce(d)
			}
		}
		options.Listen = func(d *diag.Diagnostic) {
			if d.Code == diag.InventedInput {
				reportOnce(d)
			} else {
				l.Report(d)
			}
		}
		if options.Report == nil {
			options.Report = func(_ *inventory.Node, d *diag.Diagnostic) { l.Report(d) }
		}
	}
	for _, in := range l.all {
		options.Settings = append(options.Settings, in.Settings)
	}
	inv, err := inventory.Build(ctx, roots, options)
	for n := range inv.All() {
		if n.Set != nil && l.Namespace != "" && n.Namespace != l.Namespace && n.Parent.Kind == inventory.KindRoot {
			d := &diag.Diagnostic{
				Severity: diag.Warning, Code: diag.Ignored, Position: n.Position("metadata", "namespace"), Field: "metadata.namespace",
				Message: fmt.Sprintf("the set keeps its namespace %q; --namespace %s is for sets that name none", n.Namespace, l.Namespace),
			}
			if n.Installation.Policy.Apply(d) && options.Report != nil {
				options.Report(n.Parent, d)
			}
		}
	}
	return inv, err
}

// Load finds the sets that c names. With no paths it follows parents to find them all.
//
// The Project is never nil. With an error it still holds all that could be
// read, and its Failures say what could not. Never prune by such a result.
func Load(ctx context.Context, c Config) (*Project, error) {
	p := Open(ctx, c)
	var errs []error
	report := func(d *diag.Diagnostic) {
		if d.Severity == diag.Error {
			errs = append(errs, d)
		}
		if c.Report != nil {
			c.Report(d)
		}
	}
	inv, err := p.Inventory(ctx, inventory.Options{Depth: c.Depth(inventory.Manifests), Report: func(n *inventory.Node, d *diag.Diagnostic) {
		if n.Set == nil || n.Gap != nil && n.Gap.Reason == inventory.Skipped { // The caller runs the sets.
			report(d)
		}
	}})
	if err != nil {
		return p, err
	}
	isListed := map[[4]string]bool{} // Parents may deploy one manifest to many clusters.
	for n := range inv.All() {
		switch key := [4]string{n.Installation.Settings.Name, n.Position().String(), n.Source, n.Name}; {
		case n.Set != nil && (n.Gap == nil || n.Gap.Reason != inventory.Skipped && n.Installation.Err == nil):
			if !isListed[key] || n.Parent.Kind == inventory.KindRoot {
				p.Sets = append(p.Sets, n.Set)
			}
			isListed[key] = true
		case n.Gap != nil && n.Gap.Reason == inventory.OtherLanguage: // Another tool applies it.
		case n.Gap != nil && (n.Gap.HoldsSets || n.Kind == inventory.KindRoot && !n.Gap.IsPartial || n.Kind == inventory.KindUnreadable):
			p.Failures = append(p.Failures, n)
		case n.Gap == nil && n.Build != nil:
			for _, s := range n.Build.Sources {
				p.Built = append(p.Built, p.loader.nameOf(path.Clean(s.Path)))
			}
		}
	}
	for _, d := range diag.All(p.CheckFound(inv, inventory.KindSet)) {
		report(d)
	}
	return p, errors.Join(errs...)
}

// Opaque returns the globs, the caller's and the project file's, for the names of
// Applications that are never expected to render.
func (p *Project) Opaque() []string {
	globs := slices.Clone(p.loader.Opaque)
	for _, in := range p.loader.all {
		globs = append(globs, valuesOf(in.written.Opaque)...)
	}
	return globs
}

// RepoPath returns a file's slash-separated path from the top of the
// repository. The name of a file outside it is returned as it is.
func (p *Project) RepoPath(file string) string {
	if p.loader == nil {
		return file
	}
	if path, inside := p.loader.repoPath(file); inside {
		return path
	}
	return file
}

// Manifests yields the name and contents of each file whose lines a message may
// quote. Files of clusters are left out, since they may hold credentials.
func (p *Project) Manifests() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if p.loader == nil || p.File != "" && !yield(p.File, p.content) {
			return
		}
		for _, s := range p.loader.searches {
			for _, root := range s.roots {
				if root.Content != nil && !p.loader.private[root.Key] && !yield(root.File, root.Content) {
					return
				}
			}
		}
	}
}

// HoldsClusters reports whether a file is one of clusters, which may have credentials.
func (p *Project) HoldsClusters(file string) bool {
	return p.loader.private[p.loader.realName(p.loader.named(file))]
}

// Schema returns the JSON Schema of the project file.
func Schema() []byte {
	text, _ := json.MarshalIndent(projectfile.Schema(), "", "  ") // It holds only strings, numbers and booleans.
	return append(text, '\n')
}
