package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/provider"
	"github.com/appset/appset/params"
)

// answer is what a caller's generator has said to one request.
type answer struct {
	rows     []generator.Row // These are copies, since a supplier may use its own again.
	complete bool
	err      error
}

// supplied returns copies of the rows that a caller's generator gives.
func (r *Runner) supplied(g *model.Generator, supplier generator.Generator, spec *api.Generator, outer []Row) ([]Row, bool) {
	if len(outer) > 0 && len(outer[len(outer)-1].Params) > 0 {
		*spec = provider.AsLaterMatrixChild(*spec)
		if decision := spec.ClusterDecisionResource; decision != nil && decision.Name != "" {
			r.ArgoCD.Refuses(g.At.Key("name"), argocd.NamedDecisionInMatrix, "")
		}
	}
	answer := r.ask(g, supplier, spec, outer)
	if answer.err != nil {
		r.inputFailed(g, "the "+g.Kind+" generator failed", answer.err)
		return nil, false
	}
	given, ok := r.filter(g, spec, r.ownRows(g, answer.rows), outer)
	var input params.Map
	if spec.Plugin != nil {
		parameters, _ := data.CopyRow(spec.Plugin.Input.Parameters, data.MaxDepth) // They are in normal form.
		input = params.Map{"generator": params.Map{"input": params.Map{"parameters": parameters}}}
		r.switchUndecodedInput(g, parameters, len(given))
	}
	rows := make([]Row, len(given))
	for i, row := range given {
		rows[i] = newRow(row.Params, row.Source)
		if id := typedRepositoryID(spec.SCMProvider, row.Params); id != nil {
			rows[i] = r.mode.withTypedParam(rows[i], "repository_id", id)
		}
		if input != nil {
			rows[i] = r.mode.withPluginInput(rows[i], input)
		}
	}
	return rows, ok && answer.complete
}

// uuid stands for the type that Argo CD holds the ID of an Azure DevOps repository in.
type uuid string

// typedRepositoryID returns a row's repository_id as Argo CD has it, unless that is a string.
func typedRepositoryID(spec *api.SCMProviderGenerator, row params.Map) any {
	switch id := row["repository_id"].(type) {
	case int64:
		return id
	case string:
		if spec != nil && spec.AzureDevOps != nil {
			return uuid(id)
		}
	}
	return nil
}

// switchUndecodedInput looks once for a Go template that reads one of a plugin's
// input parameters.
func (r *Runner) switchUndecodedInput(g *model.Generator, parameters params.Map, rows int) {
	state := r.stateOf(g)
	if rows == 0 || len(parameters) == 0 || state.inputIsChecked || !r.mode.sharesMaps() {
		return
	}
	state.inputIsChecked = true
	expr.SwitchUndecodedInput(r.ArgoCD, g.At.Key("input").Key("parameters"), parameters, r.references())
}

// ask makes each request once, however many rows of a matrix lead to it.
func (r *Runner) ask(g *model.Generator, supplier generator.Generator, spec *api.Generator, outer []Row) answer {
	key, err := json.Marshal(spec)
	r.Budget.Charge(int64(len(key)/8), int64(len(key)))
	if known, isKnown := r.answers[string(key)]; isKnown && err == nil {
		return known
	}
	const callSteps = 1000 // It may well be a network request, and those must not go on without end.
	r.Budget.Charge(callSteps, 0)
	request := generator.Request{
		Set: r.set.API, Kind: g.Kind, Spec: *spec, Mode: r.set.Language.Mode, MaxBytes: r.Budget.Limits.RunBytes,
		OnWarning: func(code diag.Code, message string) { r.Log.Warnf(code, g.At, "%s", message) },
	}
	if r.Drop != nil {
		request.OnDrop = func(row generator.Row, rule []any, reason string) {
			r.drop(g, outer, row.Source, g.At.Follow(rule), "%s", reason)
		}
	}
	rows, err := supplier.Rows(r.Budget.Context, request)
	given := answer{err: err}
	if err == nil {
		given.rows, given.complete = r.copyRows(g, rows)
	}
	r.answers[string(key)] = given
	return given
}

// copyRows puts a caller's rows into the form that templates see. One that has
// no such form, or has lost digits, gets an error, and nil for its parameters.
func (r *Runner) copyRows(g *model.Generator, given []generator.Row) (copies []generator.Row, complete bool) {
	r.checkCount(g, int64(len(given)))
	copies, complete = slices.Clone(given), true
	for i, row := range given {
		r.Log.BeginRow(sourceOfSupplied(g, row, i))
		copied, err := data.CopyRow(row.Params, r.Budget.Limits.Depth)
		complete = r.Accept(err, g.At) && complete
		chargeForCopy(r.Run, copied)
		if data.Contains(copied, data.IsHuge) && !r.checkSuppliedNumbers(g, copied) {
			copied, complete = nil, false
		}
		r.ArgoCD.RoundsLongNumbers(copied)
		copies[i].Params = copied
	}
	return copies, complete
}

// ownRows returns the rows of an answer for one run of a generator, which may add to them.
func (r *Runner) ownRows(g *model.Generator, answered []generator.Row) (rows []generator.Row) {
	for i, row := range answered {
		if row.Params != nil {
			chargeForMap(r.Run, len(row.Params))
			row.Params, row.Source = maps.Clone(row.Params), sourceOfSupplied(g, row, i)
			rows = append(rows, row)
		}
	}
	return rows
}

func sourceOfSupplied(g *model.Generator, row generator.Row, index int) string {
	if row.Source != "" {
		return row.Source
	}
	return fmt.Sprintf("%s[%d]", sourceOf(g.At), index)
}

// filter applies the labels and filters of a pullRequest or scmProvider generator.
func (r *Runner) filter(g *model.Generator, spec *api.Generator, rows []generator.Row, outer []Row) ([]generator.Row, bool) {
	if spec.PullRequest == nil && spec.SCMProvider == nil {
		return rows, true
	}
	kept, dropped, err := provider.Rows(spec, rows)
	if problem := new(*provider.Problem); errors.As(err, problem) {
		r.blameOuterRow(outer)
		r.Log.Errorf(diag.Generator, g.At.Follow((*problem).Path), "%s", (*problem).Message).Hint = (*problem).Hint
	}
	for _, d := range dropped {
		r.drop(g, outer, d.Row.Source, g.At.Follow(d.Rule), "%s", d.Reason)
	}
	return kept, err == nil
}
