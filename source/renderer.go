package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"io/fs"
	"runtime"
	"sync"
	"time"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/outline"
)

// A Renderer renders Applications for one Argo CD. It is safe for concurrent use,
// and calls its functions from many goroutines. What needs a nil one is unknown.
type Renderer struct {
	// OpenRepo returns the files of a Git repository, or of an oci:// artifact, at
	// a revision. Package gitrepo has such functions.
	OpenRepo func(ctx context.Context, url, revision string) (fs.FS, error)
	// OpenChart returns a chart's archive from a Helm repository or an oci://
	// registry. The version may be a range. [Charts.Open] is such a function.
	OpenChart func(ctx context.Context, repoURL, name, version string) ([]byte, error)
	// OpenURL returns a value file or a Kustomize resource that is named by its
	// URL. [Download] is such a function.
	OpenURL func(ctx context.Context, url string) ([]byte, error)

	// Namespace is Argo CD's own. The default is argocd.
	Namespace string
	// KubeVersion and APIVersions describe the cluster to Helm. Argo CD's own API
	// is added to the versions.
	KubeVersion string
	APIVersions []string
	// KustomizeBuildOptions is Argo CD's setting kustomize.buildOptions. A source
	// that needs an option which it lacks is built all the same, with a notice.
	KustomizeBuildOptions string

	// Limits.InputBytes bounds each file, each unpacked chart and what one build
	// prints. Limits.RunBytes bounds the files that are kept of one repository.
	Limits appset.Limits
	// Timeout bounds one program or Jsonnet file, unless the context has a
	// deadline. The default is a minute.
	Timeout time.Duration

	// Cache, if not nil, is shared with other calls and other Renderers.
	Cache *Cache
}

// A Cache lets equal builds run once, and runs one program for each processor at
// most. It keeps what they printed in memory, and nothing on the disk. The zero
// Cache is ready to use, and is safe for concurrent use.
type Cache struct {
	outputs         memo.Map[digest, string]
	archives        memo.Map[digest, *archive]
	mentions        memo.Map[digest, mentions]
	apis            memo.Map[digest, []string]
	folders         memo.Map[folder, *chartFolder]
	outlines        memo.Map[digest, []outline.Resource]
	kustomizations  memo.Map[digest, object]
	dependencyFiles memo.Map[digest, dependencyFile]

	makeSlots sync.Once
	slots     chan struct{}
}

type digest = [sha256.Size]byte

// takeSlot waits until another program may start.
func (c *Cache) takeSlot() (release func()) {
	c.makeSlots.Do(func() { c.slots = make(chan struct{}, runtime.GOMAXPROCS(0)) })
	c.slots <- struct{}{}
	return func() { <-c.slots }
}

// Render returns an Application's resources. Its error is an [*Unknown].
func (r *Renderer) Render(ctx context.Context, app *api.Application) (*Result, error) {
	return r.Prepare(ctx, app).Run(ctx)
}

// Prepare reads all that an Application's sources need. If something is wrong,
// the Build says so in its Err, and still lists as many inputs as could be found.
func (r *Renderer) Prepare(ctx context.Context, app *api.Application) *Build {
	return r.prepare(ctx, app, false)
}

// PrepareLocal is like [Renderer.Prepare], but leaves out the remote bases, charts
// and plugins that a kustomization or a chart names, and what may fail without
// them. The result is not what Argo CD deploys. It serves to find the
// ApplicationSets and Applications among the rest.
func (r *Renderer) PrepareLocal(ctx context.Context, app *api.Application) *Build {
	return r.prepare(ctx, app, true)
}

func (r *Renderer) prepare(ctx context.Context, app *api.Application, localOnly bool) *Build {
	b := &Build{renderer: r, cache: r.Cache, namespace: app.Spec.Destination.Namespace}
	if b.cache == nil {
		b.cache = &Cache{}
	}
	l := &loader{Build: b, ctx: ctx, app: app, localOnly: localOnly, hash: sha256.New()}
	l.record(b.namespace)
	sources := Of(&app.Spec)
	if len(sources) == 0 {
		l.fail(Broken, diag.Position{}, "the Application has no source")
	}
	for i := range sources {
		l.addSource(i, sources[i])
	}
	l.placeInOverrides()
	for _, j := range b.jobs {
		key := j.key()
		l.recordBytes(key[:])
	}
	b.Digest = string(l.hash.Sum(nil))
	return b
}

// Of returns the sources that Argo CD deploys. A sourceHydrator wins over sources,
// and those over source.
func Of(spec *api.ApplicationSpec) []api.Source {
	switch h := spec.SourceHydrator; {
	case h != nil && h.SyncSource.RepoURL != "":
		return []api.Source{{RepoURL: h.SyncSource.RepoURL, Path: h.SyncSource.Path, TargetRevision: h.SyncSource.TargetBranch}}
	case h != nil:
		return []api.Source{{RepoURL: h.DrySource.RepoURL, Path: h.SyncSource.Path, TargetRevision: h.SyncSource.TargetBranch}}
	case len(spec.Sources) == 0 && spec.Source != nil:
		return []api.Source{*spec.Source}
	}
	return spec.Sources
}

// asJSON takes only values that came from JSON or YAML, which always encode.
func asJSON(value any) []byte {
	text, _ := json.Marshal(value)
	return text
}
