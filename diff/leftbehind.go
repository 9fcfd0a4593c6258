package diff

import (
	"context"
	"slices"
)

// A set or an Application can leave Git and stay in Argo CD: its parent has no finalizer, it has
// Prune=false, or a policy keeps it. It goes on working, so it still deletes what the change takes
// out of its inputs. It therefore joins the head, as the base has it, with all that it then gives.

// isLeftBehind is for an entry of the base whose removal is known.
func (c *comparison) isLeftBehind(e *entry) bool {
	return e.other == nil && e.parent != nil && (e.Set != nil || e.Application != nil) && e.Repeats == nil && !e.removal.fate.goes() && !c.isHidden(e)
}

// subtreeOf returns the first of some entries, and those after it that lie below it.
func subtreeOf(entries []*entry) []*entry {
	size := 0
	for range entries[0].All() {
		size++
	}
	return entries[:size]
}

// followLeftBehind adds the first of a subtree's entries to the head.
func (c *comparison) followLeftBehind(ctx context.Context, subtree []*entry) {
	before := subtree[0]
	node := c.follow(ctx, before.Node)
	// Argo CD does nothing with one that is broken. Its children are then left behind in their turn.
	if node == nil || node.Gap != nil && node.Gap.Reason.IsBroken() {
		return
	}
	added := entriesOf(node.All(), true, c.repoPath)
	after := added[0]
	before.other, after.other, after.parent, after.isLeftBehind = after, before, before.parent, true
	added = append(added[:1], c.withoutWhatGitHas(added[1:], subtree[1:])...)
	c.pair(subtree[1:], added[1:])
	c.head = append(c.head, added...)
	if d := (&deployment{before: before, after: after, applied: before.Application}); d.mayDiffer() {
		c.deployments = append(c.deployments, d)
	}
}

// withoutWhatGitHas drops those of some new entries that the head has already, with all below them.
// Their old parent still deploys them, so it marks their entries of the base as kept.
func (c *comparison) withoutWhatGitHas(added, base []*entry) []*entry {
	if c.inHead == nil {
		c.inHead = map[pairKey]bool{}
		for _, e := range c.head {
			c.inHead[placeOf(e)] = true
		}
	}
	isDropped, isKept := map[*entry]bool{}, map[pairKey]bool{}
	added = slices.DeleteFunc(added, func(e *entry) bool {
		isKept[placeOf(e)] = c.inHead[placeOf(e)] && !isDropped[e.parent]
		isDropped[e], e.isLeftBehind = isKept[placeOf(e)] || isDropped[e.parent], true
		return isDropped[e]
	})
	for _, e := range base {
		e.isKeptByParent = e.isKeptByParent || isKept[placeOf(e)]
	}
	return added
}
