package diff

import (
	"context"
	"slices"

	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/source"
)

// Many charts make a resource, such as a ServiceMonitor, only if the cluster has its API. With
// no list of the cluster's APIs, neither side has that resource, and a change to it would be lost.

// renderWithAPIs renders both sides for a cluster that has every API which their charts ask for.
func (d *deployment) renderWithAPIs(ctx context.Context) {
	before, after := d.before.rendered(), d.after.rendered()
	asked := slices.Concat(before.Build.AskedAPIs(), after.Build.AskedAPIs())
	d.asksForAPIs = len(asked) > 0 && len(after.Installation.Renderer.APIVersions) == 0
	if !d.asksForAPIs {
		return
	}
	slices.Sort(asked)
	asked = slices.Compact(asked)
	// A render that fails leaves its result nil.
	d.beforeWithAPIs, _ = before.RenderWithAPIs(ctx, asked)
	d.afterWithAPIs, _ = after.RenderWithAPIs(ctx, asked)
}

// listWhatDependsOnAPIs makes an Application unknown if the change does more in such a cluster than is listed.
func (c *comparison) listWhatDependsOnAPIs(d *deployment, listed []Resource) {
	if !d.asksForAPIs {
		return
	}
	u := Unknown{Side: "both", Cure: "list the cluster's APIs with --api-versions, or as apiVersions in the project file"}
	const ifItHasThem = "if the cluster has the APIs that its chart asks for, the change "
	switch removed, others := d.changesWithAPIs(listed); {
	case len(removed) > 0:
		u.Reason = ifItHasThem + "removes " + fewNames(removed)
	case len(others) > 0:
		u.Reason, u.OnlyCreates = ifItHasThem+"creates or updates "+fewNames(others), true
	case len(listed) == 0 && (d.beforeWithAPIs == nil || d.afterWithAPIs == nil):
		u.Reason = "its chart asks which APIs the cluster has, and the answer is not known here"
	default:
		return
	}
	c.addUnknown(d.after, u)
}

// changesWithAPIs names the resources that differ only in a cluster which has those APIs.
// It leaves out the updates if others are listed, since an edit such as a new version reaches them all.
func (d *deployment) changesWithAPIs(listed []Resource) (removed, others []string) {
	if d.beforeWithAPIs == nil || d.afterWithAPIs == nil {
		return nil, nil
	}
	isListed, isVolatileKind := map[source.ID]bool{}, map[string]bool{}
	for i := range listed {
		isListed[listed[i].id()] = true
	}
	for _, again := range []*source.Result{d.beforeAgain, d.afterAgain} { // Their names and values differ in each render.
		ids, _ := byID(again)
		for _, id := range ids {
			isVolatileKind[id.Kind] = true
		}
	}
	oldIDs, old := byID(d.beforeWithAPIs)
	newIDs, now := byID(d.afterWithAPIs)
	for _, id := range slices.Concat(oldIDs, newIDs) {
		switch {
		case isListed[id] || isVolatileKind[id.Kind]:
		case now[id] == nil && !old[id].IsHook():
			removed = append(removed, id.String())
		case now[id] == nil || old[id] == nil || len(listed) == 0 && !fielddiff.Equal(old[id].Object, now[id].Object):
			others = append(others, id.String())
		}
		isListed[id] = true
	}
	return removed, others
}
