package expr

import (
	"cmp"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/suggest"
)

// absent is the value of a missing key. It remembers which, so that a warning
// can wait until the value is used and not merely tested.
//
// Go templates tell it from a null, which is nil: a field of a missing key is
// missing too, but a field of a null is an error.
type absent struct {
	name   string // "" if no key is to blame
	offset int
	hint   func() string
	asNull bool // under missingkey=zero
}

var (
	pipedNull = &absent{} // This is a null that has left a pipeline.
	omitted   = &absent{} // This is what optional makes of a missing key or a null.
)

// A Miss is a missing parameter that a row has been warned of.
type Miss struct {
	Warning *report.Problem
	Text    string // what was written in its place, if anything
}

const missingFormat = "the row has no parameter %s"

func warnMissing(ev *Evaluator, a *absent, text string) {
	at := ev.program.Place.At(a.offset)
	if a.name == "" || ev.inCondition || ev.Log.Repeats(at, a.name) {
		return
	}
	if ev.tplDepth > 0 {
		text = ""
	}
	warning := ev.Log.Warnf(diag.MissingParameter, at, missingFormat, data.Describe(a.name))
	warning.Suggest, warning.Parameter = a.hint, a.name
	ev.Misses = append(ev.Misses, Miss{Warning: warning, Text: text})
}

// failForMissing ends the program with a missing key as its error.
func failForMissing(ev *Evaluator, a *absent) {
	problem := ev.Log.Errorf(diag.MissingParameter, ev.program.Place.At(a.offset), missingFormat, data.Describe(a.name))
	problem.Suggest, problem.Parameter = a.hint, a.name
	if ev.program.language.isCondition {
		problem.Suggest = func() string { return cmp.Or(a.hint(), hintForCondition) }
	}
	panic(failure{})
}

// absentKey returns the value of the last of names, which container lacks.
func absentKey(ev *Evaluator, container any, names []string) *absent {
	ev.Meter.Step(int64(4 + len(names)))
	return &absent{name: strings.Join(names, "."), offset: ev.offset, hint: func() string {
		var keys []string
		switch m := container.(type) {
		case map[string]any:
			keys = data.Keys(m)
		case map[string]string:
			keys = data.Keys(m)
		}
		return suggest.Hint(names[len(names)-1], keys)
	}}
}

// entry looks a key up in either kind of map that a row has.
func entry(container any, key string) (value any, found, isMap bool) {
	switch m := container.(type) {
	case map[string]any:
		value, found = m[key]
		return value, found, true
	case map[string]string:
		value, found = m[key]
		return value, found, true
	}
	return nil, false, false
}

// RequireMisses tells the log that a typed field has needed the keys of
// ev.Misses[from:].
func (ev *Evaluator) RequireMisses(from int) {
	for _, miss := range ev.Misses[from:] {
		ev.Log.KeyRequired(miss.Warning, report.Need{By: "this typed field", Cure: "if the field is to be left out, end the expression in | optional"})
	}
}

// noteFound is given the value of a key, in an expression that may fill a typed field.
func noteFound(ev *Evaluator, value any) {
	if _, isAbsent := value.(*absent); !isAbsent {
		ev.Log.KeyFound(ev.place())
	}
}
