// Package preflight finds what is wrong with a set for every row that it could have.
//
// It renders and validates a specimen: a template in which all that depends on the row
// has been replaced. So it needs no rules of its own, and cannot disagree with a real run.
package preflight

import (
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/render"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/validate"
)

// Check logs what is wrong with a set's strings and with the Applications that they make,
// given what is known of each finished row.
func Check(set *model.Set, known expr.Known, r *run.Run) {
	before, ev := r.Log.Errors(), expr.NewEvaluator(r)
	for _, p := range set.ApplicationPrograms(r) {
		ev.Check(p, known)
	}
	for _, p := range set.GeneratorPrograms(r) {
		ev.CheckCalls(p, expr.Known{})
	}
	if r.Log.Errors() > before {
		return
	}
	for _, t := range set.Templates() {
		checkTemplate(t, set.Language, known, r)
	}
}

// checkTemplate logs the problems that a template has whether its expressions write
// something or nothing. A name such as "-{{ .a }}" fails both ways, and "{{ .a }}b" only one.
func checkTemplate(t *model.Template, language expr.Language, known expr.Known, r *run.Run) {
	if r.Options.Target != nil { // An expression does not save a field that the target lacks.
		written := schema.Decode[api.Application](t.Unrendered())
		(&validate.Validator{Run: r, SourceOf: func(path *report.Path, _ bool) report.Place { return t.Fields.PlaceOf(path) }}).FitsTarget(written)
	}
	problems := problemsOf(newSpecimen(t, language, known, "x", r), r)
	if len(problems) == 0 {
		return
	}
	others := problemsOf(newSpecimen(t, language, known, "", r), r)
	for _, p := range problems {
		isAlike := func(other *report.Problem) bool {
			return other.Code == p.Code && other.Place.Contains(p.Place) && p.Place.Contains(other.Place)
		}
		if p.Severity == diag.Notice || !slices.ContainsFunc(others, isAlike) {
			continue
		}
		if p.Code == diag.Invalid && !slices.ContainsFunc(others, func(other *report.Problem) bool { return other.Message == p.Message }) {
			p.Hint = "no row can mend that; here x stands for what each expression writes"
		}
		r.Log.Add(p)
	}
}

func problemsOf(s *specimen, r *run.Run) []*report.Problem {
	return r.Log.Capture(func() {
		r.Log.BeginRow("any row") // This bounds the problems, as it does for a real row.
		for _, m := range s.misfits {
			r.Log.Errorf(diag.WrongType, m.at, "the value must be %s, but always starts with %s", m.kind, data.Describe(m.lead))
		}
		renderer := render.NewRenderer(r)
		app, _, ok := renderer.Render(render.Compile(&s.Template, s.language, r), s.known.Row())
		if ok {
			isUnknown := func(path *report.Path, has bool) bool {
				return s.isUnknown(path, has) && !renderer.PatchWritesScalar(path)
			}
			(&validate.Validator{Run: r, SourceOf: renderer.SourceOf, Misses: renderer.Misses, IsUnknown: isUnknown}).Application(app)
		}
		r.Log.FailUnfoundKeys()
	})
}
