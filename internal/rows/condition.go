package rows

import (
	"slices"

	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/params"
)

// This file has the two fields that may stand beside any generator: when and prefix.

// compileCondition returns nil for no condition.
func compileCondition(when *model.Part, language expr.Language, r *run.Run) *expr.Program {
	if when == nil {
		return nil
	}
	r.Meter.Next()
	return language.ForConditions().CompileText(when.Data.(string), when.At, r)
}

// surroundings returns what a generator's when and layers see beneath its own row:
// the rows of the matrices around it, over the set's defaults.
func (r *Runner) surroundings(outer []Row) (around params.Map) {
	if r.finisher != nil {
		around = r.finisher.defaults
	}
	for _, row := range slices.Backward(outer) {
		around = r.mode.under(around, row.Params)
	}
	return around
}

// beginWithin starts the evaluator on a generator's row over its surroundings, and
// attributes problems to that row and the outer ones.
func (r *Runner) beginWithin(around params.Map, outer []Row, row Row) (visible params.Map) {
	r.Log.BeginRow(withOuterSources(outer, row.Source))
	r.evaluator.Begin(expr.Row{})
	if len(around) == 0 {
		return row.Params
	}
	return r.mode.under(around, row.Params)
}

// applyWhenAndPrefix returns a new slice of the rows that meet a generator's condition, each under its prefix.
func (r *Runner) applyWhenAndPrefix(g *model.Generator, rows, outer []Row) (kept []Row, complete bool) {
	var around params.Map
	if g.When != nil {
		around = r.surroundings(outer)
	}
	complete = true
	for _, row := range rows {
		verdict := r.tryCondition(g, around, outer, row)
		if verdict == Kept {
			kept = append(kept, r.moveUnder(g.Prefix, row))
		}
		complete = complete && verdict != Failed
	}
	return kept, complete
}

func (r *Runner) tryCondition(g *model.Generator, around params.Map, outer []Row, row Row) Verdict {
	if g.When == nil {
		return Kept
	}
	state := r.stateOf(g)
	if state.when == nil {
		state.when = compileCondition(g.When, r.set.Language, r.Run)
	}
	r.evaluator.See(r.beginWithin(around, outer, row), state.when.Mutates)
	verdict := verdictOf(r.evaluator.Condition(state.when))
	if verdict == Dropped && r.Drop != nil {
		r.Drop(withOuterSources(outer, row.Source), g.When.At, "the generator's when, "+data.Describe(g.When.Data)+", is false")
	}
	return verdict
}

// moveUnder returns a row whose one parameter is the given row, or that row itself for no prefix.
func (r *Runner) moveUnder(prefix string, row Row) Row {
	if prefix == "" {
		return row
	}
	chargeForMap(r.Run, 1)
	moved := newRow(params.Map{prefix: row.Params}, row.Source)
	for _, part := range row.From {
		moved.From = append(moved.From, r.moveUnder(prefix, part))
	}
	return moved
}
