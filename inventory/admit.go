package inventory

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/source"
)

// This file keeps a tree finite: a node that repeats an earlier one is not followed again.

// admit reports whether there is more to find below a node.
func (b *builder) admit(ctx context.Context, n *Node, seen map[identity][]*Node) bool {
	if n.Gap != nil || n.Kind == KindSet && !b.mayRun(ctx, n) {
		return false
	}
	if n.Name == "" { // Only a file that is rendered by itself has such a set.
		return true
	}
	// A root that names no namespace has one once it deploys itself.
	unplaced := n.identity()
	unplaced.namespace = ""
	earlier := slices.Concat(seen[n.identity()], slices.DeleteFunc(slices.Clone(seen[unplaced]), func(other *Node) bool { return other.Parent.Kind != KindRoot }))
	if i := slices.IndexFunc(earlier, func(other *Node) bool { return n.deploysAs(other) || n.isPinnedCopyOf(other) }); i >= 0 {
		n.Repeats = earlier[i]
		n.noteCircle()
		return false
	}
	seen[n.identity()] = append(seen[n.identity()], n)
	if n.Parent.Kind == KindApplication && n == n.Parent.Children[0] {
		b.parents++
	}
	if len(n.ancestors()) > mostAncestors || b.parents > mostParents {
		n.fail(&diag.Diagnostic{
			Severity: diag.Error, Code: diag.Limit, Position: n.Position(), Hint: "look for a parent that deploys a copy of itself under a new name",
			Message: "the tree exceeds the limit of 32 levels, or of 10,000 Applications that deploy others",
		}, "")
		return false
	}
	return true
}

// deploysAs reports whether two nodes of one name have the same below them.
func (n *Node) deploysAs(other *Node) bool {
	switch {
	case n.Set != nil && other.Set != nil:
		return digestOf(&n.Set.Spec) == digestOf(&other.Set.Spec)
	case n.Application == nil || other.Application == nil: // One of them could not be read.
		return false
	}
	a, b := &n.Application.Spec, &other.Application.Spec
	return digestOf(source.Of(a), a.Destination) == digestOf(source.Of(b), b.Destination)
}

// isPinnedCopyOf reports whether a node is a root's own set or Application, as another revision has
// it. A root that deploys itself from a tag gives such a copy, whose own pin would lead ever further back.
func (n *Node) isPinnedCopyOf(own *Node) bool {
	root := own.Parent
	if root.Kind != KindRoot || n.File != own.File || n.IsGenerated() {
		return false
	}
	return slices.ContainsFunc(n.Parent.inputs, func(pinned source.Input) bool {
		differs := func(file string, content []byte) bool {
			return file == pinned.File && !bytes.Equal(content, pinned.Content())
		}
		return root.Root.Source == nil && differs(root.Root.key(), root.Root.Content) ||
			slices.ContainsFunc(root.inputs, func(in source.Input) bool { return differs(in.File, in.Content()) })
	})
}

// ancestors lists the sets and Applications above a node, the nearest first.
func (n *Node) ancestors() (all []*Node) {
	for n = n.Parent; n != nil && n.Kind != KindRoot; n = n.Parent {
		all = append(all, n)
	}
	return all
}

// noteCircle gives a notice if a node repeats one above it, with another Application between.
func (n *Node) noteCircle() {
	above := n.ancestors()
	i := slices.Index(above, n.Repeats)
	if i < 0 {
		return
	}
	applications, way := 0, n.Name
	for _, ancestor := range above[:i+1] {
		way = ancestor.Name + " -> " + way
		if ancestor.Kind == KindApplication {
			applications++
		}
	}
	if applications > 1 {
		n.note(&diag.Diagnostic{
			Severity: diag.Notice, Code: diag.Circle, Position: n.Position("metadata", "name"),
			Message: "these deploy one another in a circle: " + way, Hint: "take " + cmp.Or(n.File, n.Name) + " out of what " + above[0].String() + " deploys",
		})
	}
}
