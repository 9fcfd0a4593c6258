package rows

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/mistakes"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/yamlread"
	"github.com/appset/appset/params"
)

// This file finds the numbers that a set reads and that YAML has changed, such as
// 1.10, or a whole number past 64 bits.

// alteredNumbers returns those of a file that holds a row, or a list of rows.
func (r *Runner) alteredNumbers(file yamlFile) []mistakes.AlteredNumber {
	if !r.Options.WantsNotices() && !data.Contains(file.value, data.IsHuge) {
		return nil
	}
	return r.alteredNumbersIn(file.node)
}

func (r *Runner) alteredNumbersIn(rows *yamlread.Node) []mistakes.AlteredNumber {
	if rows == nil {
		return nil
	}
	return slices.DeleteFunc(mistakes.AlteredNumbers(rows), func(number mistakes.AlteredNumber) bool {
		steps := number.Steps
		if rows.Kind == yaml.SequenceNode {
			steps = steps[1:]
		}
		return !r.isRead(strings.Join(steps, "."), !number.LosesBits)
	})
}

// logNumber makes an error of lost digits, unless the caller has asked for Argo CD's result.
func (r *Runner) logNumber(number mistakes.AlteredNumber, at report.Place) *report.Problem {
	problem := number.Notice(r.Log, at)
	if number.LosesBits && !r.ArgoCD.On {
		r.Log.Escalate(problem)
	}
	return problem
}

// checkSuppliedNumbers does the same for a caller's row, and returns false if it logged an error.
// How a number was written is not known here, so any past 64 bits may have been rounded.
func (r *Runner) checkSuppliedNumbers(g *model.Generator, row params.Map) bool {
	flat, before := params.Flatten(row), r.Log.Errors()
	for _, name := range data.Keys(flat) {
		if !data.IsHuge(flat[name]) || !r.isRead(name, false) {
			continue
		}
		problem := r.Log.Noticef(diag.DigitsLost, g.At, "the number in the parameter %s does not fit in 64 bits, and becomes %s",
			data.Describe(name), data.Shorten(data.Text(flat[name])))
		problem.Hint = "to keep its digits, put it in quotes where the row comes from"
		if !r.ArgoCD.On {
			r.Log.Escalate(problem)
		}
	}
	return r.Log.Errors() == before
}

// parseManifestIfNeeded returns nil unless the set's text may have an altered number.
func (r *Runner) parseManifestIfNeeded() *report.Locator {
	if origin := r.set.At.Origin; origin == nil || !mistakes.MayHaveAlteredNumbers(report.OwnText(origin)) {
		return nil
	}
	return report.NewLocator(r.Budget.Limits)
}

// checkNumbersInElements checks a list once, however often it runs, and reports
// whether that logged an error.
func (r *Runner) checkNumbersInElements(g *model.Generator) (hasLostDigits bool) {
	state := r.stateOf(g)
	if !state.numbersAreChecked {
		state.numbersAreChecked = true
		state.hasLostDigits = r.checkNumbersAt(g.At.Key("elements"))
	}
	return state.hasLostDigits
}

// checkNumbersAt is given the place of a row, or a list of rows, and reports whether it logged
// an error. It needs the manifest's text, since parsing has lost how each number was written.
func (r *Runner) checkNumbersAt(at report.Place) (hasLostDigits bool) {
	if r.manifest() == nil {
		return false
	}
	before := r.Log.Errors()
	for _, number := range r.alteredNumbersIn(r.manifest().Node(at)) {
		r.Log.BeginRow("")
		r.logNumber(number, at.Join(report.PathOf(number.Steps...)))
	}
	return r.Log.Errors() > before
}

// hasRoundedNumber reports whether the set reads a number past 64 bits from a row. After
// an error for lost digits, this finds the rows to leave out. It goes by the values and
// not by the error's place, since an alias or a default copies a number into other rows.
func (r *Runner) hasRoundedNumber(row Row) bool {
	for name, value := range params.Flatten(row.Params) {
		if data.IsHuge(value) && r.isRead(name, false) {
			return true
		}
	}
	return false
}
