// Package generators lists the generators of a set as it is written.
package generators

import "github.com/appset/appset/api"

// All returns a set's generators at every depth, each before its children.
func All(set *api.ApplicationSet) []api.Generator { return flatten(set.Spec.Generators) }

func flatten(generators []api.Generator) (all []api.Generator) {
	for _, g := range generators {
		all = append(all, g)
		if g.Matrix != nil {
			all = append(all, flatten(g.Matrix.Generators)...)
		}
		if g.Merge != nil {
			all = append(all, flatten(g.Merge.Generators)...)
		}
	}
	return all
}
