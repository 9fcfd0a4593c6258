package inventory

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/parallel"
	"github.com/appset/appset/source"
)

// prepare reads the inputs of an Application's sources.
func (n *Node) prepare(ctx context.Context) {
	n.Build, n.Result, n.Gap = n.Installation.Renderer.Prepare(ctx, n.Application), nil, nil
	if err := n.Build.Err(); err != nil {
		n.Gap = gapOf(err)
	}
}

// prepareToCompare also gives a gap its Inputs, which takes a second reading.
func (n *Node) prepareToCompare(ctx context.Context) {
	n.prepare(ctx)
	if n.Gap != nil {
		n.Gap.Inputs = n.Build.Digest + n.likelyInputs(ctx)
	}
}

// likelyInputs is for an Application whose repository or branch is not at hand. If this
// repository has its paths, it may well be that one, as a fork or a mirror is.
func (n *Node) likelyInputs(ctx context.Context) string {
	if !slices.ContainsFunc(n.Build.Problems, func(p *source.Unknown) bool { return p.Reason == source.NotHere }) {
		return ""
	}
	app := *n.Application
	app.Spec.Source, app.Spec.SourceHydrator = nil, nil
	app.Spec.Sources = slices.DeleteFunc(slices.Clone(source.Of(&n.Application.Spec)), func(s api.Source) bool {
		isFolder := s.Chart == "" || strings.HasPrefix(s.RepoURL, "oci://")
		return isFolder && s.Ref == "" && path.Clean(s.Path) == "." // Every repository has that path.
	})
	return n.Installation.ownRenderer().Prepare(ctx, &app).Digest
}

// With returns a node like n for another form of its Application, such as the one
// that a controller leaves in place.
func (n *Node) With(ctx context.Context, app *api.Application) *Node {
	other := *n
	other.Application, other.Children = app, nil
	other.prepareToCompare(ctx)
	return &other
}

// run renders an Application that has been prepared, unless that has been tried.
func (n *Node) run(ctx context.Context) {
	if n.Result != nil || n.Gap != nil || n.Build == nil {
		return
	}
	var err error
	if n.Result, err = n.Build.Run(ctx); err != nil {
		n.Gap = gapOf(err)
		n.Gap.Inputs = n.Build.Digest
	}
}

// Render gives each of some Applications its Result, or a gap. They may be of several
// inventories. A custom kind gets its scope from a CRD in any of them. The function
// progress may be nil, and is otherwise called from many goroutines.
func Render(ctx context.Context, nodes []*Node, progress func(done, all int)) {
	var done atomic.Int64
	parallel.Each(nodes, func(_ int, n *Node) {
		n.run(ctx)
		if progress != nil {
			progress(int(done.Add(1)), len(nodes))
		}
	})
	scopes := ScopesOf(nodes)
	for _, n := range nodes {
		if n.Result != nil {
			scopes.Apply(n.Result.Resources)
		}
	}
}

// ScopesOf returns what the CRDs of those Applications say that have been rendered.
func ScopesOf(nodes []*Node) source.Scopes {
	scopes := source.Scopes{}
	for _, n := range nodes {
		if n.Result != nil {
			scopes.Learn(n.Result.Resources)
		}
	}
	return scopes
}

// follow finds the sets and Applications that an Application deploys.
func (b *builder) follow(ctx context.Context, n *Node) {
	n.prepareToCompare(ctx)
	if n.Gap != nil && !n.Gap.Reason.IsBroken() {
		n.Gap.HoldsApplications = n.Build.UsesChartOfApplications()
	}
	mayBeParent := n.Build.MayConfigureArgoCD()
	if mayBeParent {
		n.run(ctx)
	}
	switch {
	case n.Gap == nil:
		n.inputs = n.Build.Inputs
		if mayBeParent {
			b.adoptBuilt(n, n.Build, n.Result)
			b.addGapForAPIs(ctx, n)
		}
	case mayBeParent:
		b.followEachSource(ctx, n)
	case n.Gap.Reason != source.NeedsPlugin:
		n.inputs = n.Build.Inputs
	}
}

// adoptBuilt adopts what an Application's build, or that of one of its sources, gave.
func (b *builder) adoptBuilt(n *Node, build *source.Build, result *source.Result) {
	b.adoptResources(n, b.installationAt(n, build), result, n.Application.Spec.Destination.Namespace, func(r source.Resource) string {
		s := source.Of(&n.Application.Spec)[r.Source]
		if len(build.Sources) == 1 {
			s = build.Sources[0].Source
		}
		return cmp.Or(s.Chart, path.Clean(s.Path))
	})
}

// followEachSource is for a parent that cannot be rendered whole. A remote chart beside
// a folder of sets, or a remote base in an overlay of them, need not hide those sets.
func (b *builder) followEachSource(ctx context.Context, n *Node) {
	gap, sources := n.Gap, source.Of(&n.Application.Spec)
	gap.IsPartial = !gap.Reason.IsBroken()
	for i, s := range sources {
		// The others stay as far as they lend their files.
		alone := *n.Application
		alone.Spec.Source, alone.Spec.SourceHydrator, alone.Spec.Sources = nil, nil, []api.Source{s}
		for j, other := range sources {
			if j != i && other.Ref != "" {
				alone.Spec.Sources = append(alone.Spec.Sources, api.Source{RepoURL: other.RepoURL, TargetRevision: other.TargetRevision, Ref: other.Ref})
			}
		}
		build := n.Installation.Renderer.PrepareLocal(ctx, &alone)
		n.inputs = append(n.inputs, build.Inputs...)
		if !build.MayConfigureArgoCD() {
			continue
		}
		switch result, err := build.Run(ctx); {
		case err == nil:
			b.adoptBuilt(n, build, result)
		case build.Sources[0].Tool == source.Directory: // Each file then says for itself what is wrong with it.
			gap.IsPartial = false
			for _, input := range build.Inputs {
				if input.Role == source.Manifest && outline.MayConfigureArgoCD(input.Content()) && !source.IsSkipped(input.Content()) {
					b.readManifest(n, b.installationAt(n, build), document{Place: Place{File: input.File}, content: input.Content(), namespace: n.Application.Spec.Destination.Namespace})
				}
			}
		default:
			gap.IsPartial = false
			gap.HoldsSets = gap.HoldsSets || build.DeclaresSet()
		}
	}
	if gap.HoldsSets {
		d := n.Diagnostic(diag.Notice)
		d.Code, d.Message = diag.PassedOver, "the sets that "+n.String()+" deploys are passed over: "+gap.Message
		n.note(d)
	}
}

// adoptResources reads the resources that configure Argo CD. A plain file is read as it
// is written, so that each message has its line. sourceOf names what built any other.
func (b *builder) adoptResources(n *Node, in *Installation, result *source.Result, namespace string, sourceOf func(source.Resource) string) {
	isRead := map[string]bool{}
	for _, r := range slices.Concat(result.Repeated, result.Resources) {
		switch {
		case !configuresArgoCD(&r):
		case r.Manifest == nil:
			place := Place{File: r.Position().File, Source: sourceOf(r), position: r.Position}
			b.readManifest(n, in, document{Place: place, content: asWritten(&r), namespace: namespace})
		case !isRead[r.Manifest.File]:
			isRead[r.Manifest.File] = true
			b.readManifest(n, in, document{Place: Place{File: r.Manifest.File}, content: r.Manifest.Content(), namespace: namespace})
		}
	}
}

func configuresArgoCD(r *source.Resource) bool {
	switch id := r.ID(); id.Kind {
	case api.ApplicationSetKind:
		return true
	case api.ApplicationKind, "AppProject":
		return id.Group == "argoproj.io"
	case "Secret":
		return secretType(r.Object) == generator.SecretTypeCluster || secretType(r.Object) == secretTypeRepository
	default:
		return id.Kind == "ConfigMap" && id.Name == "argocd-cm" || id.Group == "argoproj.io" && hasDestination(r)
	}
}

// hasDestination is true of an Application, also if its kind is misspelt.
func hasDestination(r *source.Resource) bool {
	spec, _ := r.Object["spec"].(map[string]any)
	return spec["destination"] != nil
}

// asWritten returns a built resource before its namespace was filled in.
func asWritten(r *source.Resource) []byte {
	if r.Document != "" {
		return []byte(r.Document)
	}
	written := r.DeepCopy()
	written.SetNamespace(r.WrittenNamespace)
	text, _ := json.Marshal(written.Object) // It has come from JSON or YAML.
	return text
}
