package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/appset/appset/source"
)

// byID lists resources in order, and by their identity. One with a generateName is known by that.
func byID(result *source.Result) (ids []source.ID, resources map[source.ID]*source.Resource) {
	resources = map[source.ID]*source.Resource{}
	for i := range cmp.Or(result, &source.Result{}).Resources {
		r := &result.Resources[i]
		id := r.ID()
		for n := 2; id.Name == "" || resources[id] != nil; n++ {
			id.Name = r.GetGenerateName() + "*"
			if n > 2 {
				id.Name += fmt.Sprint(n - 1)
			}
		}
		ids, resources[id] = append(ids, id), r
	}
	return ids, resources
}

// compareResources lists what happens to the resources of every deployment that both sides could render.
func (c *comparison) compareResources() {
	for _, d := range c.deployments {
		if d.before != nil && d.before.rendered().Result == nil || d.after != nil && d.after.rendered().Result == nil {
			continue // It is a gap.
		}
		c.compareDeployment(d)
	}
	c.dropSuperseded()
	c.markMoves()
	c.markEmptiedNamespaces()
}

func (c *comparison) compareDeployment(d *deployment) {
	oldIDs, old := byID(d.before.rendered().Result)
	newIDs, now := byID(d.after.rendered().Result)
	_, oldAgain := byID(d.beforeAgain)
	_, nowAgain := byID(d.afterAgain)
	startsAnew := d.before == nil || d.after == nil || d.isDeleted || d.changesCluster()
	// A name that a second render does not repeat is made up anew each time.
	isSteady := func(id source.ID, again map[source.ID]*source.Resource) bool {
		return len(again) == 0 || again[id] != nil
	}

	// A hook is no target of a sync, so the resource that it used to be is left over.
	isKept := func(id source.ID) bool {
		return !startsAnew && old[id] != nil && now[id] != nil && (old[id].IsHook() || !now[id].IsHook())
	}

	var applied []Resource
	madeUp := map[string]int{} // how many of each kind have such a name in the head
	for _, id := range newIDs {
		r := newResource(Create, id, d.after, d.after)
		switch {
		case isKept(id):
			r.Action, r.Fields = Update, c.steadyFields(d, id, old[id], now[id], oldAgain[id], nowAgain[id])
			if len(r.Fields) == 0 {
				continue
			}
		case !isSteady(id, nowAgain):
			c.noteVolatile(d, id, "its name")
			madeUp[id.Kind]++
			continue
		}
		applied = append(applied, r)
		c.secrets = appendSecrets(c.secrets, old[id], now[id])
	}
	var removed []source.ID
	for _, id := range oldIDs {
		switch {
		case isKept(id):
		case !startsAnew && !isSteady(id, oldAgain) && madeUp[id.Kind] > 0:
			madeUp[id.Kind]--
		default:
			removed = append(removed, id)
			c.secrets = appendSecrets(c.secrets, old[id], nil)
		}
	}
	first := len(c.report.Resources)
	if len(removed) > 0 {
		c.listRemovals(d, removed, old, len(applied) > 0)
	}
	c.report.Resources = append(c.report.Resources, applied...)

	listed := c.report.Resources[first:]
	d.linkNewHashes(listed, old, now)
	c.listWhatDependsOnAPIs(d, listed)
	c.listClustersLeftBehind(d, listed, old, now)
}

// listRemovals gives some resources of the base their fates.
func (c *comparison) listRemovals(d *deployment, ids []source.ID, old map[source.ID]*source.Resource, othersDiffer bool) {
	removed := make([]*source.Resource, len(ids))
	for i, id := range ids {
		removed[i] = old[id]
	}
	s := d.cascadeOf()
	if !d.isDeleted {
		s = d.pruneOf()
		s.staysInSync = !othersDiffer && !slices.ContainsFunc(removed, func(r *source.Resource) bool { return !keepsInSync(r) })
	}
	s.findConfirmations(removed...)
	for _, id := range ids {
		r := newResource(Remove, id, d.before, cmp.Or(d.after, d.before))
		r.Fate, r.Reason = s.fateOf(old[id])
		c.report.Resources = append(c.report.Resources, r)
	}
}

func newResource(action Action, id source.ID, in, written *entry) Resource {
	return Resource{
		Action: action, Application: in.Name, Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Fields: []Field{},
		Installation: in.Installation.Name, Set: written.setName(), File: written.file, cluster: in.Cluster(),
	}
}
