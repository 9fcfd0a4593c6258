package inventory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/source"
)

// A Root is where an inventory may start: a manifest, an overlay or a chart.
type Root struct {
	Settings *Settings
	// File is what messages call the manifest, or the folder of the overlay or chart.
	File string
	// Key is what a build's inputs call the manifest, the kustomization or the
	// Chart.yaml. The default is File.
	Key string

	// Content is the manifest.
	Content []byte
	// Source builds the overlay or chart. Its RepoURL is empty.
	Source *api.Source
	// LocalOnly builds it without what needs the network or a plugin.
	LocalOnly bool
	// Err says why it cannot be read. Inputs is then as in a [Gap].
	Err    error
	Inputs string
	// HidesAll is true if the error keeps the other roots from being found.
	HidesAll bool

	// IsFound is true if a search came upon it, and nobody named it. It may then turn out
	// to hold nothing. Nothing says with which values such a chart is deployed, so it is a gap.
	IsFound bool
	// IsUnlisted is true for a manifest beside a kustomization, which is deployed only
	// if something lists it.
	IsUnlisted bool
	// IsBootstrap is true for a file in another language whose Applications deploy only other roots.
	IsBootstrap bool
	// AsWritten reads a manifest even if it is skipped, or an overlay or a chart uses it.
	AsWritten bool
	// IsUnassigned is true if its installation only has it for searching the whole
	// repository. It then gives way to the tree of any installation, and not only its own.
	IsUnassigned bool
}

func (r *Root) key() string { return cmp.Or(r.Key, r.File) }

func (r *Root) isOtherLanguage() bool {
	return r.IsFound && r.Source == nil && outline.IsOtherLanguage(r.File)
}

func (r *Root) otherLanguageGap() *Gap {
	message, cure := "it seems to have a set or an Application, in a language that is not read", "commit the YAML that it makes, and exclude the file"
	if r.IsBootstrap {
		message, cure = "its Application is in a language that is not read, so the manifests that it deploys are taken for roots", "exclude the file"
	}
	gap := newGap(OtherLanguage, diag.Position{File: r.File}, message, cure, digestOf(r.Content))
	gap.HoldsApplications = !r.IsBootstrap
	return gap
}

// anyInstallation stands in a fileKey for the Settings of them all.
const anyInstallation = "*"

// A fileKey is a file, and the name of the Settings that it is read with.
type fileKey struct{ settings, file string }

func (r *Root) fileKey() fileKey {
	if r.IsUnassigned {
		return fileKey{anyInstallation, r.key()}
	}
	return fileKey{r.Settings.Name, r.key()}
}

// rank puts the likely parents first, so that their children need not be tried as roots.
func (r *Root) rank() int {
	switch {
	case r.IsUnlisted, r.isOtherLanguage():
		return 4
	case r.Source != nil && r.IsFound:
		return 3
	case r.Source != nil:
		return 2
	case !outline.MayHoldApplication(r.Content):
		return 1
	}
	return 0
}

// openRoot reads a manifest, or builds an overlay or a chart.
func (b *builder) openRoot(ctx context.Context, root *Root) *Node {
	n := &Node{Kind: KindRoot, Root: root, Installation: b.installation(root.Settings, root.Settings.Name), Place: Place{File: root.File}}
	if root.Source != nil {
		n.Source = root.File
	}
	switch {
	case ctx.Err() != nil:
	case root.Err != nil && n.skip(func() string { return root.Inputs }):
	case root.Err != nil && root.IsFound && diag.All(root.Err)[0].Severity == diag.Notice:
		d := *diag.All(root.Err)[0]
		n.Gap = newGap(source.NotHere, d.Position, d.Message, d.Hint, root.Inputs)
		n.note(&d)
	case root.Err != nil:
		n.fail(root.Err, root.Inputs)
	case root.Source != nil:
		b.buildRoot(ctx, n)
	case root.isOtherLanguage():
		n.Gap = root.otherLanguageGap()
	case root.IsFound || outline.IsManifestName(root.File) || !n.skip(func() string { return digestOf(root.Content) }):
		// A file in another language may parse as YAML that has no set, and would then pass for empty.
		b.readManifest(n, n.Installation, document{Place: n.Place, content: root.Content, namespace: root.Settings.Namespace, isNamed: !root.IsFound})
	}
	return n
}

// buildRoot builds an overlay or a chart. Only its sets and Applications count, since
// it is not Argo CD that applies the rest.
func (b *builder) buildRoot(ctx context.Context, n *Node) {
	root, renderer := n.Root, n.Installation.Renderer
	app := &api.Application{Spec: api.ApplicationSpec{Source: root.Source}}
	if !root.LocalOnly {
		n.Build = renderer.Prepare(ctx, app)
	}
	if root.LocalOnly || root.IsFound && n.Build.Err() != nil {
		n.Build = renderer.PrepareLocal(ctx, app)
	}
	n.inputs = n.Build.Inputs
	switch {
	case root.IsFound && (!n.Build.MayConfigureArgoCD() || root.Source.Helm != nil && !n.Build.DeclaresSet() && !makesApplications(n.Build)):
		return
	case n.skip(func() string { return n.Build.Digest }):
		return
	case root.IsFound && root.Source.Helm != nil:
		b.tryChart(ctx, n)
		return
	}

	err := b.runRoot(ctx, n)
	if err == nil {
		if left := n.Build.LeftOut; len(left) > 0 && (len(n.Children) > 0 || !root.IsFound) {
			n.Gap = newGap(source.NotHere, diag.Position{File: root.key()}, "it is built without "+left[0], "pass --fetch", digestOf(left))
			n.Gap.IsPartial = true
		}
		return
	}
	if gap := gapOf(err); root.IsFound {
		gap.Inputs, gap.HoldsSets = n.Build.Digest, n.Build.DeclaresSet()
		gap.Message = "the overlay " + root.File + " cannot be built: " + gap.Message
		n.passOver(gap)
		return
	}
	problems := slices.Clone(n.Build.Problems)
	if first := (*source.Unknown)(nil); len(problems) == 0 && errors.As(err, &first) {
		problems = append(problems, first)
	}
	var errs []error
	for _, p := range problems {
		d := &diag.Diagnostic{Severity: diag.Error, Code: diag.Project, Position: cmp.Or(p.Position, n.Position()), Message: p.Message, Hint: p.Cure, Cause: p}
		if p.Reason == source.NotHere || p.Reason == source.NeedsPlugin {
			d.Hint = "give the source localOnly: true to build the rest without it"
			if p.Cure != "" {
				d.Hint += ", or " + p.Cure
			}
		}
		errs = append(errs, d)
	}
	n.fail(errors.Join(errs...), n.Build.Digest)
}

// runRoot runs the build of a root, and adopts what it gives.
func (b *builder) runRoot(ctx context.Context, n *Node) error {
	result, err := n.Build.Run(ctx)
	if err == nil {
		b.adoptResources(n, n.Installation, result, n.Root.Settings.Namespace, func(source.Resource) string { return n.Root.File })
	}
	return err
}

// tryChart builds a chart that nothing deploys with its own values, as one is that was
// applied by hand. If that gives an Application for the chart itself, that one is the root.
// Otherwise the real values are a gap. The Applications are followed all the same, or a
// change to what they deploy would touch nothing that is known.
func (b *builder) tryChart(ctx context.Context, n *Node) {
	root := n.Root
	if b.Depth == Tree {
		_ = b.runRoot(ctx, n) // Its default values may not be enough, and it is a gap either way.
	}
	if i := slices.IndexFunc(n.Children, func(child *Node) bool { return child.reads(ctx, root.key()) }); i >= 0 {
		n.Children, n.objects, n.Diagnostics = n.Children[i:i+1], nil, nil
		return
	}
	gap := newGap(PassedOver, diag.Position{File: root.key()}, "no Application deploys the chart "+root.File+", so its values are not known",
		"list it under sources in the project file, or exclude it", n.Build.Digest)
	gap.HoldsSets = n.Build.DeclaresSet()
	if gap.HoldsSets && !b.GuessSets {
		n.Children, n.objects, n.Diagnostics = nil, nil, nil
	}
	gap.IsPartial = len(n.Children) > 0
	gap.HoldsApplications = !gap.IsPartial || slices.ContainsFunc(n.Build.Inputs, isOtherValueFile)
	if gap.IsPartial {
		gap.Message = "no Application deploys the chart " + root.File + ", so only its default values are known"
	}
	n.passOver(gap)
}

// isOtherValueFile reports whether a chart's file is one such as values-prod.yaml, which shows that its defaults are not all.
func isOtherValueFile(in source.Input) bool {
	return in.Role == source.Other && outline.IsManifestName(in.Path) && !strings.HasSuffix(in.Path, ".schema.json")
}

// reads reports whether a node is an Application that has a file among its inputs.
func (n *Node) reads(ctx context.Context, file string) bool {
	return n.Application != nil &&
		slices.ContainsFunc(n.Installation.Renderer.Prepare(ctx, n.Application).Inputs, func(in source.Input) bool { return in.File == file })
}

var applicationTemplate = regexp.MustCompile(`(?m)^[ \t-]*kind: *["']?Application\b`)

// makesApplications tells a chart that makes them from one that installs their CRD.
func makesApplications(chart *source.Build) bool {
	return slices.ContainsFunc(chart.Inputs, func(in source.Input) bool {
		content := in.Content()
		return in.Role == source.Template && outline.MayHoldApplication(content) && applicationTemplate.Match(content) && !bytes.Contains(content, []byte("CustomResourceDefinition"))
	})
}
