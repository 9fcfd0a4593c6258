package source

import (
	"context"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/repofs"
)

// A Build is an Application whose inputs have been read.
type Build struct {
	// Inputs lists the files that were read. Treat them as read-only.
	Inputs []Input
	// Digest is equal for two builds only if they read the same and ask the same of
	// it. That holds for builds that cannot run too.
	Digest string
	// Problems lists why the build cannot run.
	Problems []*Unknown
	// Notices lists what Argo CD would fail on, and is rendered here all the same.
	// Their Field is a path in the Application.
	Notices []*diag.Diagnostic
	// Excluded names the manifests that the exclude of a directory leaves out.
	Excluded []string
	// LeftOut names what [Renderer.PrepareLocal] has dropped.
	LeftOut []string
	// Sources describes each source that gives resources.
	Sources []Prepared

	renderer  *Renderer
	cache     *Cache
	namespace string
	jobs      []*job
	// settings has the text of each source's own fields, where a chart's values may lie.
	settings [][]byte
}

// Prepared is a source as it will be built.
type Prepared struct {
	// Source has the override files applied.
	api.Source
	// Field is its path in the Application, such as spec.sources[1].
	Field string
	// Tool is empty if the source's files are not here and no setting chooses one.
	Tool Tool
}

// A Tool is what turns a source's files into resources.
type Tool string

// The tools.
const (
	Directory Tool = "directory" // plain manifests and Jsonnet
	Kustomize Tool = "kustomize"
	Helm      Tool = "helm"
	Plugin    Tool = "plugin"
)

// An Input is a file that a build has read.
type Input struct {
	// File is what messages call it.
	File string
	// Path is its path in its repository or chart, with links followed.
	Path string
	Role Role

	file *repofs.File
}

// Content returns what the file holds. Treat it as read-only.
func (in Input) Content() []byte { return in.file.Data }

// A Role says what a build does with an input.
type Role string

// The roles.
const (
	Manifest Role = "manifest" // It holds whole resources.
	Patch    Role = "patch"
	Template Role = "template" // It is a chart's template, or Jsonnet.
	Values   Role = "values"
	Settings Role = "settings" // It is a kustomization, a Chart.yaml or an override file.
	Other    Role = "other"    // The tool may or may not read it.
)

// Err returns the problem that matters most, as an [*Unknown], or nil if the build
// can run. What is broken comes before what is only not here.
func (b *Build) Err() error {
	for _, problem := range b.Problems {
		if problem.Reason.IsBroken() {
			return problem
		}
	}
	if len(b.Problems) > 0 {
		return b.Problems[0]
	}
	return nil
}

// Run returns the resources. Its error is an [*Unknown].
func (b *Build) Run(ctx context.Context) (*Result, error) {
	return b.run(ctx, b.cache)
}

// RunAgain is like [Build.Run], but runs the programs even if an equal build has
// run. It shows which values differ from run to run, such as those of randAlpha.
func (b *Build) RunAgain(ctx context.Context) (*Result, error) {
	return b.run(ctx, &Cache{})
}

func (b *Build) run(ctx context.Context, outputs *Cache) (*Result, error) {
	if err := b.Err(); err != nil {
		return nil, err
	}
	var all []Resource
	for _, j := range b.jobs {
		resources, err := j.resources(ctx, outputs)
		if err != nil {
			return nil, err
		}
		all = append(all, resources...)
	}
	return newResult(all, b.namespace), nil
}
