package rows

import (
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/budget"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/schema"
)

// This file finds out which parameters a set reads, so that nothing is said of those that it does not.

// findReferences lists the parameters that anything in the set reads.
func (r *Runner) findReferences() (all []expr.Reference) {
	for _, p := range slices.Concat(r.set.TemplatePrograms(r.Run), r.set.GeneratorPrograms(r.Run)) {
		all = append(all, p.References()...)
	}
	for g := range model.Walk(r.set.Generators) {
		if g.Selector == nil {
			continue
		}
		written, _ := g.Selector.Data.(map[string]any)
		selector := schema.Decode[api.Selector](written)
		for key := range selector.MatchLabels {
			all = append(all, expr.Reference{Name: key})
		}
		for _, q := range selector.MatchExpressions {
			all = append(all, expr.Reference{Name: q.Key})
		}
	}
	for g := range model.Walk(r.set.Generators) {
		if g.Prefix != "" {
			all = r.addWithoutPrefix(all, g.Prefix)
		}
	}
	return all
}

// addWithoutPrefix adds each reference below a prefix again, under the name that its
// parameter has in the generator's own row.
func (r *Runner) addWithoutPrefix(all []expr.Reference, prefix string) []expr.Reference {
	r.Budget.Charge(int64(4*len(all)), int64(budget.EntrySize*len(all)))
	known := map[expr.Reference]bool{}
	for _, ref := range all {
		known[ref] = true
	}
	for _, ref := range all {
		name, isBelow := strings.CutPrefix(ref.Name+".", prefix+".")
		ref.Name = strings.TrimSuffix(name, ".")
		if isBelow && !known[ref] {
			known[ref] = true
			all = append(all, ref)
		}
	}
	return all
}

// isRead reports whether the set reads a parameter, a part of it, or something
// that holds it. With asText, a use of the parameter as a number does not count.
func (r *Runner) isRead(name string, asText bool) bool {
	return slices.ContainsFunc(r.references(), func(ref expr.Reference) bool {
		if ref.Name == name {
			return !asText || !ref.AsNumber
		}
		return overlap(ref.Name, name)
	})
}

// isReadOutside reports whether anything in the set but the given part may read a parameter.
func (r *Runner) isReadOutside(part *model.Part, name string) bool {
	others, known := r.namesOutside[part]
	if !known {
		others = r.findNamesOutside(part)
		r.namesOutside[part] = others
	}
	r.Budget.Charge(int64(len(others)), 0)
	return slices.ContainsFunc(others, func(other string) bool { return overlap(other, name) })
}

func (r *Runner) findNamesOutside(part *model.Part) (names []string) {
	uses := map[string]int{}
	for _, ref := range r.references() {
		uses[ref.Name]++
	}
	model.EachExpression(part.Data, part.At.Join, func(source string, at report.Place) {
		if p := r.set.Language.Compile(source, at, r.Run); p != nil {
			for _, ref := range p.References() {
				uses[ref.Name]--
			}
		}
	})
	for name, count := range uses {
		if count > 0 {
			names = append(names, name)
		}
	}
	for g := range model.Walk(r.set.Generators) {
		settings, _ := g.Settings.Data.(map[string]any)
		if settings["flatList"] != nil { // A loop over its clusters may read any parameter of theirs.
			names = append(names, "")
		}
		keys, _ := settings["mergeKeys"].([]any)
		for _, key := range keys {
			names = append(names, data.Text(key))
		}
	}
	return names
}

// overlap reports whether one of two dotted names is, or holds, the other. The whole row is "".
func overlap(a, b string) bool {
	return a == "" || a == b || strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")
}
