package inventory

import (
	"context"
	"slices"
)

// Follow is for a set or an Application of an earlier inventory that stays in Argo CD, though
// nothing deploys it any more. It returns a copy with all that it gives from this inventory's
// files, or nil if this inventory was not built from files. The copy keeps the old parent.
func (inv *Inventory) Follow(ctx context.Context, old *Node) *Node {
	b := inv.builder
	if b == nil || len(b.Settings) == 0 {
		return nil
	}
	settings := b.Settings[0] // It stands in for an installation that has been renamed.
	if i := slices.IndexFunc(b.Settings, func(s *Settings) bool { return s.Name == old.Installation.Settings.Name }); i >= 0 {
		settings = b.Settings[i]
	}
	in := b.installation(settings, old.Installation.Name)
	if len(in.deployed) == 0 && len(in.dropped) > 0 { // What deployed the cluster Secrets is likely to stay as well.
		in = newInstallation(settings, in.Name, old.Installation.deployed, nil)
	}
	root := &Node{Kind: KindRoot, Root: &Root{Settings: settings}, Installation: in}
	n := root.adopt(&Node{
		Kind: old.Kind, Name: old.Name, Namespace: old.Namespace, Installation: in, Place: old.Place,
		Application: old.Application, Row: old.Row, SyncPolicy: old.SyncPolicy,
	})
	if s := old.Set; s != nil {
		n.Set = &Set{ApplicationSet: s.ApplicationSet, Place: s.Place, WrittenNamespace: s.WrittenNamespace, written: s.written, document: s.document}
		b.equip(n)
	}
	b.grow(ctx, []*Node{root})
	n.Parent = old.Parent
	return n
}
