package export

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/setup"
)

// A trial is the outcome of running a set with whatever inputs the caller has supplied.
type trial struct {
	apps       map[string][sha256.Size]byte // It has only a digest for each name, since there may be many.
	failures   []*diag.Diagnostic
	warnings   []*diag.Diagnostic
	lacksInput bool // Some generator could not run, which is no failure here.
}

func (e *exporter) try(set *api.ApplicationSet, o setup.Options) (t trial) {
	o.Policy, o.Notice = diag.Policy{}, nil
	o.Warn = func(d *diag.Diagnostic) { t.warnings = append(t.warnings, d) }
	results, err := appset.Generate(e.Budget.Context, set, func(own *setup.Options) { *own = o })
	for _, d := range diag.All(err) {
		if d.Code == diag.MissingInput {
			t.lacksInput = true
		} else {
			t.failures = append(t.failures, d)
		}
	}
	t.apps = make(map[string][sha256.Size]byte, len(results))
	for _, result := range results {
		object, _ := schema.Encode(result.Application) // A rendered Application always encodes.
		text, _ := json.Marshal(withoutEmptyFields(schema.For[api.Application](), object))
		t.apps[result.Application.Name] = sha256.Sum256(text)
	}
	return t
}

// tryOriginal runs the original set. If that fails, it logs the errors as they are
// and returns false.
func (e *exporter) tryOriginal() (trial, bool) {
	t := e.try(e.set, *e.Options)
	for _, d := range t.failures {
		problem := e.Log.Errorf(d.Code, report.Place{}, "%s", d.Message)
		problem.Hint = d.Hint
		placeInOriginal(problem, d)
	}
	return t, len(t.failures) == 0
}

// verify runs the exported set as Argo CD would, and refuses it unless it gives
// the original's Applications. That finds the additions and differences that lie
// in rows or in the set's shape. The function place points a refusal at its cause.
func (e *exporter) verify(original trial, set *api.ApplicationSet, inputs setup.Inputs, place func(*report.Problem, *diag.Diagnostic)) {
	o := *e.Options
	o.Inputs, o.Target, o.ArgoCD = inputs, e.target, true
	exported := e.try(set, o)
	isSame := maps.Equal(exported.apps, original.apps)

	for _, d := range exported.failures {
		switch {
		case errors.Is(d, argocd.GlobbedFolder): // The plugin is no way out, since Argo CD still runs the generator.
			problem := e.refuse(report.Place{}, "%s", d.Message)
			problem.Hint = d.Hint + "; write a pattern that matches only files, such as one that ends in *.yaml"
			place(problem, d)
		case d.Code == diag.Addition || d.Code == diag.Difference || d.Code == diag.Stripped:
			place(e.refuse(report.Place{}, "%s", d.Message), d)
		default:
			place(e.refuse(report.Place{}, "in Argo CD it would fail: %s", d.Message), d)
		}
	}
	if isSame {
		return
	}
	// By this library's own rules, a run warns of each place where Argo CD differs.
	o.ArgoCD = false
	for _, d := range e.try(set, o).warnings {
		if d.Code == diag.Difference {
			place(e.refuse(report.Place{}, "%s", d.Message), d)
		}
	}
	if e.Log.Errors() == 0 {
		e.reportUnexplainedDifference(original, exported)
	}
}

func (e *exporter) reportUnexplainedDifference(original, exported trial) {
	for _, d := range original.warnings {
		if d.Code == diag.Volatile {
			placeInOriginal(e.Log.Warnf(d.Code, report.Place{}, "%s, so the results could not be compared in full", d.Message), d)
			return
		}
	}
	names := slices.Concat(data.Keys(original.apps), data.Keys(exported.apps))
	first := slices.IndexFunc(names, func(name string) bool { return original.apps[name] != exported.apps[name] })
	e.refuse(e.specAt.Key("template"), "Argo CD would give another result for the Application %s", data.Describe(names[first]))
}

// placeInOriginal gives a problem the place and the row of a diagnostic from a trial.
func placeInOriginal(problem *report.Problem, d *diag.Diagnostic) {
	problem.Position, problem.Field, problem.Cause = d.Position, d.Field, d.Cause
	if len(d.Rows) > 0 {
		problem.Row = d.Rows[0].Source
	}
}

// placeInRewrite is like placeInOriginal for the trial of a rewritten set, where
// the lines of a generated patch are not those of the file.
func (e *exporter) placeInRewrite(problem *report.Problem, d *diag.Diagnostic) {
	placeInOriginal(problem, d)
	if d.Field == "spec.templatePatch" && e.spec["templatePatch"] != e.set.Spec.TemplatePatch {
		problem.Place, problem.Position = e.specAt.Key("templatePatch"), diag.Position{}
	}
}

func (e *exporter) warnOfUnknownRows(at report.Place) {
	e.Log.Warnf(diag.Difference, at.OnKey(), "these rows are not known here, and some make Argo CD give another result, "+
		"such as one with a whole number of a million or more").Hint = "supply the rows, so that export can check them"
}

// withoutEmptyFields drops, in place, what Argo CD's Go types cannot tell from an absent field.
func withoutEmptyFields(t *schema.Type, value any) any {
	if list, ok := value.([]any); ok && t.Kind == schema.List {
		for _, item := range list {
			withoutEmptyFields(t.Elem, item)
		}
	}
	object, _ := value.(map[string]any)
	for _, f := range t.Fields {
		inner, _ := withoutEmptyFields(f.Type, object[f.Name]).(map[string]any)
		if f.Inline && len(inner) == 0 || f.Required && object[f.Name] == "" {
			delete(object, f.Name)
		}
	}
	return value
}
