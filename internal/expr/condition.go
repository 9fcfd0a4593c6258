package expr

import (
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/report"
)

// ForConditions returns the language of a when, and of what that reads. A row that
// is dropped deletes workloads, so there a missing key is an error in either mode,
// unless a function such as default guards it.
func (l Language) ForConditions() Language {
	l.missingKey, l.isCondition = missingIsError, true
	return l
}

const (
	hintForCondition = "a missing key never drops a row: put it in spec.defaults, or guard it with dig, hasKey or default"
	hintForTruth     = `write a comparison, such as {{ eq .tier "live" }}, which needs goTemplate`
)

// Condition runs a when. It returns false for ok if it logged an error.
func (ev *Evaluator) Condition(p *Program) (holds, ok bool) {
	var value any
	if !p.IsLone() {
		value, ok = ev.TypedText(p)
	} else if v, ran := ev.Value(p); ran {
		value, ok = ev.DataOf(v)
	}
	if !ok {
		return false, false
	}
	return Truth(value, p.Place, ev.Log)
}

// Truth returns what the value of a when stands for. For anything but true and
// false, or their text, it logs an error and returns false for ok.
func Truth(value any, at report.Place, log *report.Log) (holds, ok bool) {
	if text, isText := value.(string); isText {
		value = strings.TrimSpace(text)
	}
	switch value {
	case true, "true":
		return true, true
	case false, "false":
		return false, true
	}
	log.Errorf(diag.WrongType, at, "when must give true or false, not %s", data.Describe(value)).Hint = hintForTruth
	return false, false
}
