package inventory

import (
	"path"

	"k8s.io/apimachinery/pkg/labels"
)

// A Selection chooses among the Applications of an inventory. The zero Selection takes them all.
type Selection struct {
	// Names holds globs, of which one must match.
	Names  []string
	Labels labels.Selector
}

func (s Selection) takes(n *Node) bool {
	isNamed := len(s.Names) == 0
	for _, glob := range s.Names {
		matches, _ := path.Match(glob, n.Name) // A malformed one matches nothing.
		isNamed = isNamed || matches
	}
	return isNamed && (s.Labels == nil || s.Labels.Matches(labels.Set(n.Application.Labels)))
}

// Select returns the chosen Applications in the order of the tree, and the other nodes
// whose gaps may hide more of them.
func (inv *Inventory) Select(s Selection) (chosen, hiding []*Node) {
	for n := range inv.All() {
		switch {
		case n.Repeats != nil, n.Root != nil && n.Root.IsBootstrap:
		case n.Application != nil && s.takes(n):
			chosen = append(chosen, n)
		case n.Gap != nil && (n.Application == nil || n.Gap.HoldsSets):
			hiding = append(hiding, n)
		}
	}
	return chosen, hiding
}
