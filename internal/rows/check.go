package rows

import (
	"io/fs"
	"path"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/repotree"
	"github.com/appset/appset/params"
)

// CheckFinisher logs what the set's defaults, vars and when would find wrong with
// every row. It returns what is known of each finished row.
func (r *Runner) CheckFinisher() (known expr.Known) {
	f := r.finisher
	if f == nil || f.isBroken {
		return known
	}
	if f.vars != nil && f.hasOwnVars(f.defaults) {
		r.Log.Errorf(diag.Generator, f.at.Key("defaults"), "the defaults give each row a parameter vars, which the set's vars would hide").
			Hint = "rename the parameter, or move it to the set's vars"
	}
	if f.vars != nil && !slices.ContainsFunc(r.set.TemplatePrograms(r.Run), (*expr.Program).MayChangeRow) {
		known.Vars = params.Map{}
	}
	known.Varying = map[string]int{}
	for _, v := range f.vars {
		known.Varying[expr.FirstName(v.name)]++
	}
	for _, v := range f.vars {
		if r.checkVariable(v, known) {
			known.Varying[expr.FirstName(v.name)]--
		}
	}
	if f.when != nil {
		r.evaluator.CheckCondition(f.when, known)
	}
	return known
}

// checkVariable renders a variable into known.Vars if it is the same for every row, and
// reports whether it has.
func (r *Runner) checkVariable(v *variable, known expr.Known) bool {
	varies := func(p *expr.Program) bool { return !p.IsConstant(known) }
	if known.Vars != nil && !slices.ContainsFunc(v.plan.Programs, varies) {
		row := newRow(known.Row().Params, "")
		r.evaluator.Begin(expr.Row{})
		return addVars(r.evaluator, &row, []*variable{v})
	}
	for _, p := range v.plan.Programs {
		r.evaluator.Check(p, known)
	}
	return false
}

// Check logs what running the set would find wrong with each generator's when, and with
// its settings and selector as far as no row is rendered into those. It reads no input.
func (r *Runner) Check() {
	for g := range model.Walk(r.set.Generators) {
		if g.When != nil {
			r.evaluator.CheckCondition(compileCondition(g.When, r.set.Language, r.Run), expr.Known{})
		}
		if !g.Selector.IsDynamic() {
			r.selectorOf(g, make([]Row, g.Depth()))
		}
		if g.Settings.IsDynamic() || r.set.Inputs.Generators[g.Kind] != nil {
			continue
		}
		switch spec := g.Spec(g.Settings.Data); {
		case spec.List != nil:
			r.list(g, spec.List)
		case spec.Clusters != nil:
			r.clusterSelector(g, spec.Clusters.Selector, nil)
		case spec.Git != nil:
			r.checkPaths(g, spec.Git)
		case spec.OCI != nil:
			r.checkPaths(g, (*api.GitGenerator)(spec.OCI))
		case spec.Merge != nil:
			r.hasMergeKeys(g, spec.Merge.MergeKeys)
		}
	}
}

// checkPaths covers the settings of a git or oci generator, with its patterns and its layers.
func (r *Runner) checkPaths(g *model.Generator, spec *api.GitGenerator) {
	if !r.checkGit(g, spec) {
		return
	}
	patterns, at, compile := r.patternsOf(g, spec)
	for i, written := range patterns {
		r.compilePattern(written.Path, at.Index(i).Key("path"), compile)
	}
	if g.Layers == nil {
		return
	}
	for _, l := range r.layersOf(g) {
		if name := l.name.Source; !expr.Has(name) && !fs.ValidPath(path.Clean(name)) {
			r.refuseLayer(l, name, repotree.ErrOutside)
		}
	}
}
