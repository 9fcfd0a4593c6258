package inventory

import "slices"

// This file lets the base of a comparison settle what is a root in its head.

// hasRoot reports whether an inventory has a root of the same file as another.
func (inv *Inventory) hasRoot(root *Root) bool { return inv.rootFiles[root.fileKey()] }

// keepRootOfBase is for a manifest that was applied by hand. An edit of the kustomization
// beside it may make it look dropped, but deletes nothing.
func (b *builder) keepRootOfBase(c *candidate) {
	if c.IsUnlisted && b.Base != nil && b.Base().hasRoot(c.Root) {
		listed := *c.Root
		listed.IsUnlisted = false
		c.Root = &listed
	}
}

// isUnread reports whether a root, or one of its own sets and Applications, has a gap.
func (c *candidate) isUnread() bool {
	return c.node.Gap != nil || slices.ContainsFunc(c.node.Children, func(n *Node) bool { return n.Gap != nil })
}

// hidesItself reports whether an Application below a root cannot be rendered, and deployed
// the root's own set or Application in the base.
func (b *builder) hidesItself(c *candidate) bool {
	for _, own := range c.node.Children {
		for n := range own.All() {
			if n.Gap != nil && b.wasParent[[2]identity{n.identity(), own.identity()}] {
				return true
			}
		}
	}
	return false
}

// parents has each Application with each of the sets and Applications that it deploys.
func (inv *Inventory) parents() map[[2]identity]bool {
	pairs := map[[2]identity]bool{}
	for n := range inv.All() {
		if n.Parent != nil && n.Parent.Kind == KindApplication {
			pairs[[2]identity{n.Parent.identity(), n.identity()}] = true
		}
	}
	return pairs
}

// dropWhatWasDeployed takes from a root what only came through a parent or an overlay
// in the base. Nobody applies that by hand, so with no parent it is gone.
func (b *builder) dropWhatWasDeployed(c *candidate) {
	if b.Base == nil || c.deploysItself() {
		return
	}
	base, n := b.Base(), c.node
	b.listBase.Do(func() { b.wasChild, b.wasParent = base.childrenOfParents(), base.parents() })
	if c.isUnread() && base.hasRoot(c.Root) || b.hidesItself(c) {
		return // It may still deploy itself.
	}
	if c.isTaken(base.used[c.fileKey()]) {
		n.Children, n.objects, n.inputs, n.Diagnostics, n.Gap = nil, nil, nil, nil, nil
	}
	n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool {
		return b.wasChild[identity{c.Settings.Name, child.Kind, "", child.Name}] && c.deployed[child.identity()] == nil && !child.isOwnDescendant()
	})
	c.survey()
}

// childrenOfParents has the sets and Applications that Applications deploy, by the name
// of their Settings and with no namespace, since a parent may have given them one. It
// leaves out those of which a root has another.
func (inv *Inventory) childrenOfParents() map[identity]bool {
	children, others := map[identity]bool{}, map[identity]bool{}
	for n := range inv.All() {
		switch id := (identity{n.Installation.Settings.Name, n.Kind, "", n.Name}); {
		case n.Parent == nil || n.Name == "":
		case n.Parent.Kind == KindApplication:
			children[id] = true
		case n.Parent.Kind == KindRoot && !n.isOwnDescendant():
			others[id] = true
		}
	}
	for id := range others {
		delete(children, id)
	}
	return children
}

// isOwnDescendant reports whether a set or an Application deploys itself.
func (n *Node) isOwnDescendant() bool {
	for below := range n.All() {
		if below != n && below.Parent.Kind == KindApplication && (below.identity() == n.identity() || below.Repeats == n) {
			return true
		}
	}
	return false
}
