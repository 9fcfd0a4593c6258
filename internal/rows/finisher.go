package rows

import (
	"maps"
	"reflect"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/params"
)

// Finisher does what a set itself does to each row of its generators: it lays the
// defaults beneath, adds the variables, and tries the condition. It is safe for
// concurrent use.
type Finisher struct {
	at       report.Place // This is the place of the set's spec.
	mode     api.Mode
	defaults params.Map
	when     *expr.Program // It may be nil.

	// The variables that the condition needs come first. The others are rendered
	// only for a row that is kept.
	vars       []*variable
	beforeWhen int
	isBroken   bool // The variables have no order, which has been logged.
}

// NewFinisher returns nil for a set that has no defaults, vars or when.
func NewFinisher(t *model.Template, language expr.Language, r *run.Run) *Finisher {
	if t.Defaults == nil && t.Vars == nil && t.When == nil {
		return nil
	}
	f := &Finisher{at: t.At, mode: language.Mode, when: compileCondition(t.When, language, r)}
	if t.Defaults != nil {
		f.defaults, _ = data.CopyRow(t.Defaults, data.MaxDepth) // They are in normal form.
	}
	f.compileVars(t.Vars, language, r)
	return f
}

// A Verdict is what becomes of a row.
type Verdict int

// The verdicts.
const (
	Kept    Verdict = iota
	Dropped         // A condition is false.
	Failed          // An error has been logged.
)

func verdictOf(holds, ok bool) Verdict {
	switch {
	case !ok:
		return Failed
	case holds:
		return Kept
	}
	return Dropped
}

// FinishGiven finishes a row that a caller has handed in. That may have come from a
// run of the same set, so it may have vars, provided that they are what the set gives it.
func (f *Finisher) FinishGiven(ev *expr.Evaluator, given params.Map) (params.Map, Verdict) {
	own, hasVars := given[varsKey]
	hasVars = hasVars && f.vars != nil
	if hasVars {
		given = maps.Clone(given)
		delete(given, varsKey)
	}
	row, verdict := f.finish(ev, newRow(given, ""), false)
	if hasVars && verdict == Kept && !reflect.DeepEqual(own, row.Params[varsKey]) {
		return nil, f.refuseOwnVars(ev.Log)
	}
	return row.Params, verdict
}

// finish leaves the given row as it is. With explains, the result records what it is made of.
func (f *Finisher) finish(ev *expr.Evaluator, row Row, explains bool) (Row, Verdict) {
	if f.isBroken {
		return row, Failed
	}
	ev.Begin(expr.Row{})
	finished := newRow(modeOf(f.mode, ev.Run).under(f.defaults, row.Params), row.Source)
	if explains {
		finished.From = []Row{row, newRow(f.defaults, sourceOf(f.at.Key("defaults")))}
	}
	if f.vars != nil {
		if f.hasOwnVars(finished.Params) {
			return row, f.refuseOwnVars(ev.Log)
		}
		chargeForMap(ev.Run, len(f.vars))
		finished.Params[varsKey] = make(params.Map, len(f.vars))
	}
	if !addVars(ev, &finished, f.vars[:f.beforeWhen]) {
		return row, Failed
	}
	if f.when != nil {
		ev.See(finished.Params, f.when.Mutates)
		if verdict := verdictOf(ev.Condition(f.when)); verdict != Kept {
			return row, verdict
		}
	}
	return finished, verdictOf(true, addVars(ev, &finished, f.vars[f.beforeWhen:]))
}

func (f *Finisher) hasOwnVars(row params.Map) bool {
	for key := range row {
		if key == varsKey || f.mode == api.Placeholders && strings.HasPrefix(key, varsKey+".") {
			return true
		}
	}
	return false
}

func (f *Finisher) refuseOwnVars(log *report.Log) Verdict {
	log.Errorf(diag.Generator, f.at.Key(varsKey).OnKey(), "the row has a parameter vars of its own, which the set's vars would hide").
		Hint = "rename the parameter, or give its generator a prefix"
	return Failed
}

// Finishes reports whether the set has defaults, vars or a when.
func (r *Runner) Finishes() bool { return r.finisher != nil }

// finishRow hands a row of one of the set's own generators to yield, unless the
// set's condition drops it or it fails.
func (r *Runner) finishRow(g *model.Generator, row Row, yield func(Row)) {
	verdict := Kept
	if r.finisher != nil {
		r.Log.BeginRow(row.Source)
		row, verdict = r.finisher.finish(r.evaluator, row, r.Drop != nil)
	}
	if r.defaultHasLostDigits && r.hasRoundedNumber(row) {
		return
	}
	switch verdict {
	case Kept:
		r.kept++
		yield(row)
	case Dropped:
		r.drop(g, nil, row.Source, r.finisher.when.Place, "the set's when, %s, is false", data.Describe(r.finisher.when.Source))
	}
}
