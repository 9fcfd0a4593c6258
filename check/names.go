package check

import (
	"hash/maphash"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/inventory"
)

// names has the names of the Applications that have been visited. The inventory itself reports
// a clash between generated ones. So those need only a hash, to be compared with the plain ones.
type names struct {
	plain     []*inventory.Node
	generated []generatedName
	seed      maphash.Seed
}

type generatedName struct {
	hash uint64
	set  *inventory.Node
}

func newNames() names { return names{seed: maphash.MakeSeed()} }

func (all *names) hashOf(n *inventory.Node) uint64 {
	return maphash.Comparable(all.seed, applicationIDOf(n))
}

func (all *names) add(n *inventory.Node) {
	switch {
	case isInvented(n) || hasPlaceholder(n.Name) || isBelowNamesake(n):
	case n.IsGenerated():
		all.generated = append(all.generated, generatedName{all.hashOf(n), n.Parent})
	default:
		all.plain = append(all.plain, n)
	}
}

// checkNames finds each plain Application whose name another has, and returns those names.
func (c *Checker) checkNames() (duplicates map[string]bool) {
	duplicates = map[string]bool{}
	report := func(n *inventory.Node, other string) {
		duplicates[n.Name] = true
		c.atField(n, diag.DuplicateName, "metadata.name", "duplicate Application name %q: %s has it too, and one would replace the other", n.Name, other).
			hint = "rename one or, if separate installations of Argo CD get them, list those in the project file"
	}
	plain := map[uint64][]*inventory.Node{}
	for _, n := range c.names.plain {
		hash := c.names.hashOf(n)
		// One manifest that two parents deploy is a resource with two owners.
		i := slices.IndexFunc(plain[hash], func(other *inventory.Node) bool { return c.areTogether(n, other) && n.Position() != other.Position() })
		if i >= 0 {
			report(n, "one in "+plain[hash][i].File)
		} else {
			plain[hash] = append(plain[hash], n)
		}
	}
	for _, generated := range c.names.generated {
		for _, n := range plain[generated.hash] {
			if c.areTogether(n, generated.set) {
				report(n, "one of "+generated.set.String()+" in "+generated.set.File)
			}
		}
	}
	return duplicates
}
