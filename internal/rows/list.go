package rows

import (
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/budget"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/yamlread"
	"github.com/appset/appset/params"
)

func (r *Runner) list(g *model.Generator, spec *api.ListGenerator) (rows []Row, complete bool) {
	at := g.At.Key("elements")
	rows, hasHugeNumber := r.rowsOf(spec.Elements, at)
	r.mode.checkElements(spec.Elements, at)
	hasLostDigits := false
	if hasHugeNumber || r.Options.WantsNotices() {
		hasLostDigits = r.checkNumbersInElements(g)
	}
	if g.Written["elements"] == nil && g.Written["elementsYaml"] == nil {
		r.Log.Warnf(diag.Generator, g.At, "the list has neither elements nor elementsYaml").Hint = "write elements: [] for no rows"
	}
	if spec.ElementsYAML != "" {
		at := g.At.Key("elementsYaml")
		elements, textHasLostDigits := r.elementsYAML(spec.ElementsYAML, at, g.Settings.IsDynamic())
		hasLostDigits = hasLostDigits || textHasLostDigits
		more, _ := r.rowsOf(elements, at)
		for _, row := range more {
			rows = append(rows, r.mode.unflattened(row))
		}
	}
	if hasLostDigits {
		return slices.DeleteFunc(rows, r.hasRoundedNumber), false
	}
	return rows, true
}

// rowsOf names each row by its index at the given place. It copies only an
// element that is not yet in the form of a row.
func (r *Runner) rowsOf(elements []params.Map, at report.Place) (_ []Row, hasHugeNumber bool) {
	rows, prefix := make([]Row, 0, len(elements)), sourceOf(at)+"["
	var sources strings.Builder // All the sources share one block of memory.
	entries, digits := 0, [20]byte{}
	for _, row := range elements {
		entries += len(row)
	}
	r.Budget.Charge(int64(4*len(elements)+entries), int64(budget.MapSize*len(elements)+budget.EntrySize*entries))
	sources.Grow(len(elements) * (len(prefix) + len(strconv.Itoa(len(elements))) + 1))
	for i, row := range elements {
		row, err := data.AsRow(row, r.Budget.Limits.Depth, func(copied any) {
			chargeForCopy(r.Run, copied)
			hasHugeNumber = hasHugeNumber || data.Contains(copied, data.IsHuge)
		})
		if err != nil {
			r.Accept(err, at.Index(i))
			continue
		}
		r.ArgoCD.RoundsLongNumbers(row)
		start := sources.Len()
		sources.WriteString(prefix)
		sources.Write(append(strconv.AppendInt(digits[:0], int64(i), 10), ']'))
		rows = append(rows, newRow(row, sources.String()[start:]))
	}
	return rows, hasHugeNumber
}

// sourceOf names a place as a row's source does, as in generators[0].list.elements.
func sourceOf(at report.Place) string { return strings.TrimPrefix(at.Path.String(), "spec.") }

func (r *Runner) elementsYAML(text string, at report.Place, isRendered bool) (_ []params.Map, hasLostDigits bool) {
	var file yamlFile
	if isRendered { // A template has made the text, so it counts against one Application's limits.
		file.value, file.err = r.ReadYAML(text, &yamlread.Reader{})
	} else {
		file = r.readYAML(text)
	}
	source := yamlread.NewSource(text)
	if err := file.err; err != nil {
		if !isRendered {
			at = at.At(source.Offset(err.Line, err.Column))
		}
		r.stopAtLimit(at, err)
		r.Log.Errorf(diag.Syntax, at, "%s", err.Message).Hint = "the line is: " + data.Shorten(strings.TrimSpace(source.Line(err.Line)))
		return nil, false
	}
	before := r.Log.Errors()
	for _, number := range r.alteredNumbers(file) {
		position := number.Position("")
		r.logNumber(number, at.At(source.Offset(position.Line, position.Column)))
	}
	hasLostDigits = r.Log.Errors() > before
	elements, misfit := objectsIn(file.value)
	if misfit != nil {
		r.Log.Errorf(diag.Generator, at, "the text must hold a list of objects, and has %s", data.Describe(misfit))
	}
	return elements, hasLostDigits
}

// objectsIn returns the items of a list of objects, or else the value that is no
// such list or object. A null counts as empty.
func objectsIn(value any) (all []params.Map, misfit any) {
	list, isList := value.([]any)
	if !isList {
		return nil, value
	}
	for _, item := range list {
		object, isObject := item.(map[string]any)
		if !isObject && item != nil {
			return nil, item
		}
		all = append(all, object)
	}
	return all, nil
}
