package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/appset/appset/diag"
)

// A finisher walks the chosen tree once. It keeps names apart, as the library does
// within one set, and hands out the nodes and their diagnostics.
type finisher struct {
	*builder
	ctx      context.Context
	sets     map[identity]*Node
	owners   map[identity]owner // of the generated Applications
	clashes  map[[2]*Node]*diag.Diagnostic
	reported map[string]bool
	// hasOneSet spares a run of a million rows the names, which the library has checked.
	hasOneSet bool
	isStopped bool
}

type owner struct {
	set *Node
	row string
}

func (b *builder) finish(ctx context.Context, inv *Inventory) {
	f := &finisher{
		builder: b, ctx: ctx, sets: map[identity]*Node{}, owners: map[identity]owner{},
		clashes: map[[2]*Node]*diag.Diagnostic{}, reported: map[string]bool{},
	}
	sets := 0
	for n := range inv.All() {
		if n.Set != nil {
			sets++
		}
	}
	f.hasOneSet = sets == 1
	for _, root := range inv.Roots {
		f.finishNode(root)
	}
}

func (f *finisher) finishNode(n *Node) {
	if n.Kind == KindSet && n.Set != nil && f.Depth > Manifests {
		f.claimSetName(n)
	}
	if n.Kind == KindApplication && n.Application != nil && n.Build == nil && n.Repeats == nil && f.Depth == Sources {
		n.prepare(f.ctx)
	}
	if err := f.visit(n); err != nil {
		n.fail(err, "")
	}
	switch {
	case n.Kind != KindSet:
		f.report(n)
		for _, child := range n.Children {
			f.finishNode(child)
		}
	case n.isGenerated:
		n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return !f.claim(child) })
		f.report(n)
		for _, child := range n.Children {
			f.finishNode(child)
		}
	default:
		if n.Gap == nil && n.Repeats == nil && f.Depth > Manifests && !f.isStopped && f.ctx.Err() == nil {
			f.failSet(f.ctx, n, f.stream(n))
			f.isStopped = slices.ContainsFunc(n.Diagnostics, isFatal)
		}
		f.report(n)
	}
}

func (f *finisher) visit(n *Node) error {
	if f.Visit == nil || f.isStopped {
		return nil
	}
	err := f.Visit(n)
	f.isStopped = slices.ContainsFunc(diag.All(err), isFatal)
	return err
}

// stream runs a set, and keeps none of its Applications.
func (f *finisher) stream(n *Node) error {
	for result, err := range f.results(f.ctx, n) {
		if err != nil {
			return err
		}
		child := n.generated(result)
		if !f.hasOneSet {
			if err := f.keep(int64(160+len(child.Name)+len(child.Row)), n.Installation); err != nil {
				return err
			}
		}
		if !f.claim(child) {
			continue
		}
		if f.Depth == Sources {
			child.prepare(f.ctx)
		}
		if err := f.visit(child); err != nil {
			return err
		}
	}
	return nil
}

// report hands out a node's diagnostics. A file that several installations read, or
// that has several broken sets, would otherwise have the same one many times.
func (f *finisher) report(n *Node) {
	for _, d := range n.Diagnostics {
		if n.Set == nil || d.Code == diag.InventedInput {
			text := d.Error()
			if f.reported[text] {
				continue
			}
			f.reported[text] = true
		}
		if f.Report != nil {
			f.Report(n, d)
		}
	}
}

// claimSetName fails a set whose name an earlier one has, since it would replace that
// one. One manifest that is deployed twice is only repeated.
func (f *finisher) claimSetName(n *Node) {
	first := cmp.Or(n.Repeats, f.sets[n.identity()]) // The walk may meet a repeat before what it repeats.
	switch {
	case n.Name == "":
	case first == nil:
		f.sets[n.identity()] = n
	case slices.Contains(n.ancestors(), first):
	case first.Position() == n.Position() && first.deploysAs(n):
		n.Repeats, n.Children, n.Diagnostics, n.Gap = first, nil, nil, nil
	default:
		n.Repeats = nil
		d := &diag.Diagnostic{
			Severity: diag.Error, Code: diag.DuplicateName, Position: n.Position("metadata", "name"), Field: "metadata.name",
			Message: fmt.Sprintf("duplicate ApplicationSet name %q: %s has it too, and one would replace the other", n.Name, first.Position("metadata", "name")),
			Hint:    "rename one or, if separate installations of Argo CD get them, list those in the project file",
		}
		n.Set.Locate(d)
		n.Diagnostics = append(n.Diagnostics, d)
		f.clashes[[2]*Node{n, first}] = nil // Their Applications clash too, which goes without saying.
	}
}

// claim takes the name of a generated Application, and reports whether it is to be kept.
// A comparison keeps both, since each may have a counterpart of its own.
func (f *finisher) claim(n *Node) bool {
	if f.hasOneSet {
		return true
	}
	first, isTaken := f.owners[n.identity()]
	if !isTaken {
		f.owners[n.identity()] = owner{n.Parent, n.Row}
		return true
	}
	set, key := n.Parent, [2]*Node{n.Parent, first.set}
	d, isKnown := f.clashes[key]
	if !isKnown {
		d = &diag.Diagnostic{
			Severity: diag.Error, Code: diag.DuplicateName, Position: n.Position("metadata", "name"), Field: "spec.template.metadata.name",
			Message: fmt.Sprintf("duplicate Application name %q: the set %q at %s gives it too", n.Name, first.set.Name, first.set.Position()),
		}
		set.Set.Locate(d)
		f.clashes[key], set.Diagnostics = d, append(set.Diagnostics, d)
	}
	if d != nil {
		d.Rows = append(d.Rows, diag.Row{Source: n.Row, Message: fmt.Sprintf("%q, there from %s", n.Name, first.row)})
	}
	return f.Visit == nil
}
