package export

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/manifest"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/setup"
)

// Argo CD has none of the fields that shape rows, such as defaults and when. But
// the rows of lists follow from the manifest alone, so a plain export can write
// them out as they end up. This file calls that folding.

// rowFields are the fields of a set's spec that shape each of its rows.
var rowFields = []string{"defaults", "vars", "when"}

// mostFoldedBytes is about what Kubernetes stores for one object.
const mostFoldedBytes = 1 << 20

// takeRowFields removes the [rowFields] from the set, and returns those that do something.
func (e *exporter) takeRowFields() map[string]any {
	taken := map[string]any{}
	for _, key := range rowFields {
		if !isEmpty(e.spec[key]) {
			taken[key] = e.spec[key]
		}
		delete(e.spec, key)
	}
	return taken
}

func isEmpty(value any) bool {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	return value == nil || value == "" || isObject && len(object) == 0 || isList && len(list) == 0
}

// dropEmptyAdditions removes the added fields of generators that do nothing, since
// Argo CD would refuse even those.
func (e *exporter) dropEmptyAdditions() {
	for g := range model.Walk(e.generators) {
		maps.DeleteFunc(g.Entry, func(key string, value any) bool { return (key == "when" || key == "prefix") && isEmpty(value) })
		if readsRepository(g.Kind) {
			maps.DeleteFunc(g.Written, func(key string, value any) bool { return (key == "layers" || key == "originParam") && isEmpty(value) })
		}
	}
}

// foldRows removes each field that shapes rows, or refuses it.
func (e *exporter) foldRows() {
	fields := e.takeRowFields()
	for _, g := range e.generators {
		switch {
		case len(fields) == 0:
			e.foldBelow(g)
		case canFold(g):
			e.fold(g, fields)
		default:
			key := rowFields[slices.IndexFunc(rowFields, func(key string) bool { return fields[key] != nil })]
			e.refuse(e.specAt.Key(key).OnKey(), "Argo CD has no %s, and only the rows of lists can be written out without it", key)
			return
		}
	}
}

// foldBelow folds the smallest generators that leave no added field at or below g.
func (e *exporter) foldBelow(g *model.Generator) {
	n := nodeOf(g)
	name, at := n.addition()
	switch {
	case canFold(g) && n.hasAdditions():
		e.fold(g, nil)
	case name == "layers":
		e.refuseLayers(at)
	case name != "":
		e.refuse(at, "Argo CD has no %s, and only the rows of lists that use no other generator's row can be written out without it", name)
	default:
		for _, child := range g.Children {
			e.foldBelow(child)
		}
	}
}

func (e *exporter) refuseLayers(at report.Place) {
	e.refuse(at, "Argo CD has no layers, and the plugin reads no repository").
		Hint = "commit the rendered Applications, or use another way from the manual's page docs/deploy.md"
}

// canFold reports whether a generator's rows follow from its own text.
func canFold(g *model.Generator) bool {
	return len(model.Kinds(g.Entry)) == 1 && !nodeOf(g).isLive() && (!g.HasOuterRows || !model.HasExpression(g.Entry))
}

// fold turns a generator into the list of its rows, as some fields of the set's spec leave them.
func (e *exporter) fold(g *model.Generator, fields map[string]any) {
	spec := map[string]any{"goTemplate": e.isGo(), "goTemplateOptions": e.spec["goTemplateOptions"], "generators": []any{nodeOf(g).data()}}
	maps.Copy(spec, fields)
	o := *e.Options
	o.Policy, o.Notice = diag.Policy{}, nil
	o.Warn = func(d *diag.Diagnostic) {
		if d.Code == diag.Volatile {
			e.refuse(g.At.OnKey(), "its rows would have to be written out once, but %s", d.Message)
		}
	}
	groups, err := appset.Rows(e.Budget.Context, manifest.DecodeSet(map[string]any{"spec": spec}), func(own *setup.Options) { *own = o })
	if err != nil {
		if _, ok := e.tryOriginal(); ok { // Otherwise it has logged the same error at its own place.
			e.refuse(g.At.OnKey(), "its rows fail on their own: %s", diag.All(err)[0].Message)
		}
		return
	}

	elements, size := []any{}, 0
	for _, row := range groups[0].Rows {
		text, _ := json.Marshal(row.Params) // A row always encodes.
		size += len(text)
		if size > mostFoldedBytes {
			e.refuse(g.At.OnKey(), "its rows would have to be written out, and take more than %d bytes", mostFoldedBytes)
			return
		}
		element, _ := e.Normalize(row.Params, g.At)
		elements = append(elements, element)
	}
	list := map[string]any{"elements": elements}
	if template := g.Written["template"]; template != nil {
		list["template"] = template
	}
	clear(g.Entry)
	g.Entry["list"] = list
	g.Kind = "list"
	g.Written = list
	g.Children = nil
}
