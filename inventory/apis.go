package inventory

import (
	"context"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/source"
)

// CureForAPIs says how to settle what depends on a cluster's APIs.
const CureForAPIs = "list the cluster's APIs with --api-versions, or as apiVersions in the project file"

// RenderWithAPIs returns an Application's resources in a cluster that has some API versions.
func (n *Node) RenderWithAPIs(ctx context.Context, versions []string) (*source.Result, error) {
	renderer := *n.Installation.Renderer
	renderer.APIVersions = slices.Compact(slices.Sorted(slices.Values(versions)))
	return renderer.Render(ctx, n.Application)
}

// addGapForAPIs is for a parent whose chart gives other sets or Applications in a cluster
// that has the APIs which it asks for. One child with no name stands for them all.
func (b *builder) addGapForAPIs(ctx context.Context, n *Node) {
	if len(n.Installation.Renderer.APIVersions) > 0 || !n.Build.AsksForAPIs() || !n.Build.DeclaresSet() && !makesApplications(n.Build) {
		return
	}
	gap := newGap(source.NotHere, diag.Position{}, "what "+n.String()+" deploys depends on which APIs the cluster has", CureForAPIs, "")
	gap.IsPartial = true
	other := &Node{Kind: n.Kind, Installation: n.Installation, Application: n.Application, Build: n.Build}
	if result, err := n.RenderWithAPIs(ctx, n.Build.NamedAPIs()); err == nil {
		b.adoptBuilt(other, n.Build, result)
	} else {
		gap.Position.File, gap.Inputs, gap.HoldsApplications = n.File, n.Build.Digest, true
	}
	known := map[identity]*Node{}
	for _, child := range n.Children {
		known[child.identity()] = child
	}
	for _, child := range other.Children {
		switch same := known[child.identity()]; {
		case same != nil && (same.Gap != nil || same.deploysAs(child)):
			continue
		case child.Set != nil:
			gap.Inputs += b.setInputs(ctx, child)
			gap.HoldsApplications = true
		case child.Application != nil:
			child.prepare(ctx)
			gap.Inputs += child.Build.Digest
			gap.HoldsApplications = gap.HoldsApplications || child.Build.MayConfigureArgoCD()
		default:
			gap.Inputs += child.Gap.Inputs
		}
		gap.Position.File = child.File
	}
	if gap.Inputs != "" {
		n.adopt(&Node{Kind: KindApplication, Installation: n.Installation, Place: Place{File: gap.Position.File}, Gap: gap})
	}
}
