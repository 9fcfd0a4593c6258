package rows

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/repotree"
	"github.com/appset/appset/params"
)

// layer is one item of the layers of a git or oci generator.
type layer struct {
	name       *expr.Program
	firstTried string // This is the first file that a row has looked for.
	isFound    bool   // Some row has found its file.
}

func (r *Runner) layersOf(g *model.Generator) []*layer {
	state := r.stateOf(g)
	if state.layers == nil {
		for i, source := range g.Layers.Data.([]any) {
			r.Meter.Next()
			state.layers = append(state.layers, &layer{name: r.set.Language.CompileText(data.Text(source), g.Layers.At.Index(i), r.Run)})
		}
	}
	return state.layers
}

// addLayers lays the files of a generator's layers beneath its new rows, and leaves
// out each row for which one fails.
func (r *Runner) addLayers(g *model.Generator, repo *repo, rows, outer []Row) (_ []Row, complete bool) {
	layers, around, kept := r.layersOf(g), r.surroundings(outer), rows[:0]
	for _, row := range rows {
		visible := r.beginWithin(around, outer, row)
		ok := true
		var found []Row
		for _, l := range layers {
			file, isRead := r.readLayer(g, repo, l, visible)
			ok = ok && isRead
			if file.Params != nil {
				found = append(found, file)
			}
		}
		if ok {
			kept = append(kept, r.overLayers(row, found))
		}
	}
	return kept, len(kept) == len(rows)
}

func (r *Runner) overLayers(row Row, files []Row) Row {
	var beneath params.Map
	for _, file := range files {
		beneath = r.mode.under(beneath, file.Params)
	}
	layered := newRow(r.mode.under(beneath, row.Params), row.Source)
	if r.Drop != nil {
		slices.Reverse(files)
		layered.From = append([]Row{row}, files...)
	}
	return layered
}

// readLayer returns the parameters of a layer for one row, which are nil if its file
// is absent. It returns false if the layer has an error.
func (r *Runner) readLayer(g *model.Generator, repo *repo, l *layer, visible params.Map) (Row, bool) {
	ev, misses, at := r.evaluator, len(r.evaluator.Misses), l.name.Place
	ev.See(visible, l.name.Mutates)
	name, ok := ev.TypedText(l.name)
	for _, miss := range ev.Misses[misses:] {
		r.Log.KeyRequired(miss.Warning, report.Need{By: "the layer's name", Cure: "if no row is to have it, put it in spec.defaults or remove the layer"})
	}
	name = strings.TrimSpace(name)
	if !ok || name == "" || len(ev.Misses) > misses {
		return Row{}, ok
	}
	if l.firstTried == "" {
		l.firstTried = name
	}
	name, exists, err := repo.tree.Find(name)
	switch {
	case errors.Is(err, repotree.ErrOutside), errors.Is(err, repotree.ErrBadLink), errors.Is(err, repotree.ErrNotAFile):
		r.refuseLayer(l, name, err)
	case err != nil:
		r.inputFailed(g, "the layer "+data.Describe(name)+" cannot be read", err)
	}
	if !exists {
		return Row{}, err == nil
	}
	l.isFound = true
	file := r.paramFile(g, repo, name)
	if file.ok && file.isList {
		r.Log.Errorf(diag.Generator, at, "the layer %s must hold one object, not a list", data.Describe(name))
	}
	if !file.ok || file.isList {
		return Row{}, false
	}
	return newRow(file.rows[0], name), true
}

func (r *Runner) refuseLayer(l *layer, name string, reason error) {
	r.Log.Errorf(diag.Generator, l.name.Place, "the layer %s cannot be used: %v", data.Describe(name), reason)
}

func (r *Runner) noticeUnusedLayers() {
	for g := range model.Walk(r.set.Generators) {
		for _, l := range r.stateOf(g).layers {
			if !l.isFound && l.firstTried != "" {
				r.Log.Noticef(diag.UnusedLayer, l.name.Place, "no row finds a file for the layer %s", data.Describe(l.name.Source)).
					Hint = fmt.Sprintf("the first row has looked for %s, from the top of the repository", data.Describe(l.firstTried))
			}
		}
	}
}
