package diff

import (
	"context"
	"slices"

	"github.com/appset/appset/generator"
	"github.com/appset/appset/source"
)

// A set or an Application can leave Git and stay in Argo CD: its parent has no finalizer or does not
// prune, it has Prune=false, or a policy keeps it. It goes on working, so it still deletes what the change
// takes out of its inputs. It therefore joins the head, as the base has it, with all that it then gives.

// staysInArgoCD reports whether an entry of the base, whose removal is known, is left behind. One
// that waits to be pruned does not count if its deletion will take all that it has anyway.
func (c *comparison) staysInArgoCD(e *entry) bool {
	if e.other != nil || e.parent == nil || e.Repeats != nil || e.Set == nil && e.Application == nil || c.isHidden(e) {
		return false
	}
	return e.removal.fate != Deleted && !e.takesSomething()
}

// followLeftBehind adds an entry of the base to the head.
func (c *comparison) followLeftBehind(ctx context.Context, before *entry) {
	node := c.follow(ctx, before.Node)
	if node == nil {
		return
	}
	after := entriesOf(node.All(), true, c.repoPath)[0]
	after.parent, after.isLeftBehind = before.parent, true
	link(before, after)

	below, isShared := c.entriesLeftBelow(after)
	for _, e := range before.descendants() {
		e.isKeptByParent = e.isKeptByParent || isShared[placeOf(e)]
	}
	c.pair(before.descendants(), below)
	c.head = append(append(c.head, after), below...)
	if d := (&deployment{before: before, after: after, applied: before.Application}); d.mayDiffer() {
		c.deployments = append(c.deployments, d)
	}
}

// entriesLeftBelow returns what lies below an entry that is left behind. It stops at
// those that the head has in Git too, and returns their places.
func (c *comparison) entriesLeftBelow(top *entry) (below []*entry, isShared map[pairKey]bool) {
	if c.inHead == nil {
		c.inHead = map[pairKey]bool{}
		for _, e := range c.head {
			c.inHead[placeOf(e)] = true
		}
	}
	isShared = map[pairKey]bool{}
	for _, e := range top.descendants() {
		switch {
		case !e.parent.isLeftBehind:
		case c.inHead[placeOf(e)]:
			isShared[placeOf(e)] = true
		default:
			e.isLeftBehind = true
			below = append(below, e)
		}
	}
	return below, isShared
}

// isStalled reports whether an entry is left behind and broken. Argo CD does nothing with
// it, and Git no longer asks it to, so it is no error. Its children are left behind in their turn.
func (e *entry) isStalled() bool {
	return e != nil && e.isLeftBehind && e.Gap != nil && e.Gap.Reason.IsBroken()
}

// dropSuperseded takes a resource off the list of those that stay if it is also listed as going. Its
// Application then prunes it while waiting for a deletion which would have left it.
func (c *comparison) dropSuperseded() {
	type owned struct {
		owner
		source.ID
	}
	goes := map[owned]bool{}
	for _, r := range pointers(c.report.Resources) {
		if r.Fate.goes() {
			goes[owned{ownerOf(r), r.id()}] = true
		}
	}
	c.report.Resources = slices.DeleteFunc(c.report.Resources, func(r Resource) bool { return r.Fate == Stays && goes[owned{ownerOf(&r), r.id()}] })
}

// listClustersLeftBehind makes a change to a cluster's Secret unknown if only such an Application
// deploys it. The sets of the head have not been generated with that change.
func (c *comparison) listClustersLeftBehind(d *deployment, listed []Resource, old, now map[source.ID]*source.Resource) {
	if d.after != nil && d.after.isLeftBehind && slices.ContainsFunc(listed, func(r Resource) bool { return isClusterSecret(old[r.id()]) || isClusterSecret(now[r.id()]) }) {
		c.addUnknown(d.after, Unknown{
			Side: "head", Reason: "it leaves Git but stays in Argo CD, and the sets that read its cluster Secrets are not followed",
			Cure: "change the clusters apart from removing it",
		})
	}
}

func isClusterSecret(r *source.Resource) bool {
	return r != nil && r.GetKind() == "Secret" && r.GetLabels()[generator.SecretTypeLabel] == generator.SecretTypeCluster
}

// secretsThatStay returns those of some Secrets that the plan neither deletes nor updates.
func (c *comparison) secretsThatStay(names []string) []string {
	changes := map[string]bool{}
	for _, r := range pointers(c.report.Resources) {
		changes[r.Name] = changes[r.Name] || r.Kind == "Secret" && (r.Action != Remove || r.Fate.goes())
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return changes[name] })
}
