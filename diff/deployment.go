package diff

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// A deployment is an Application whose resources may differ. One of its sides may be nil.
type deployment struct {
	before, after *entry
	// applied is the head's Application as its parent will leave it.
	applied *api.Application
	// isDeleted is true if the base's resources meet the Application's deletion, and not a prune.
	isDeleted bool
	// beforeAgain and afterAgain are second renders, where a chart may give random values.
	beforeAgain, afterAgain *source.Result
	// withAPIs is nil unless a chart may render more in the cluster than here.
	withAPIs *rendersWithAPIs
}

// rendered returns the node that has an Application's build and resources.
func (e *entry) rendered() *inventory.Node {
	if e == nil {
		return &inventory.Node{}
	}
	return cmp.Or(e.Repeats, e.Node)
}

// mayDiffer is false only if both sides read the same, and put it in the same place.
func (d *deployment) mayDiffer() bool {
	before, after := d.before.rendered().Build, d.after.rendered().Build
	return before != nil && after != nil && (d.isDeleted || before.Digest != after.Digest || d.changesCluster() || d.applied != d.after.Application)
}

func (d *deployment) changesCluster() bool {
	old, now := d.before.Application.Spec.Destination, d.applied.Spec.Destination
	return (old.Name != now.Name || old.Server != now.Server) && d.before.Installation.ClusterOf(old) != d.after.Installation.ClusterOf(now)
}

// mayKeepCluster is true for a change of cluster between a name and an address that no known cluster has.
func (d *deployment) mayKeepCluster() bool {
	old, now := d.before.Application.Spec.Destination, d.applied.Spec.Destination
	from, to := d.before.Installation.ClusterOf(old), d.after.Installation.ClusterOf(now)
	return !d.isDeleted && (old.Server == "") != (now.Server == "") && from != "" && to != "" && strings.Contains(from, "://") != strings.Contains(to, "://")
}

// pruneOf returns the sweep for an Application that stays.
func (d *deployment) pruneOf() *sweep {
	old, now := &d.before.Application.Spec, &d.applied.Spec
	s := &sweep{Installation: d.after.Installation, app: d.applied, changesCluster: d.changesCluster()}
	// A source in Git gets a new revision with the change itself.
	s.changesOnlyNamespace = old.Destination.Namespace != now.Destination.Namespace && reflect.DeepEqual(source.Of(old), source.Of(now)) &&
		!slices.ContainsFunc(source.Of(now), func(s api.Source) bool { return s.Chart == "" })
	if result := d.after.rendered().Result; result != nil {
		s.leavesOnlyHooks = !slices.ContainsFunc(result.Resources, func(r source.Resource) bool { return !r.IsHook() })
	}
	return s
}

// cascadeOf returns the sweep for an Application that is deleted.
func (d *deployment) cascadeOf() *sweep {
	e := d.before
	return &sweep{isCascade: true, Installation: e.Installation, app: e.Application, losesCluster: e.losesCluster(), applicationWaits: e.removal.fate == Waits}
}
