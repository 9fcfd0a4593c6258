package check

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/inventory"
)

// checkPlain gives a plain Application the checks that the engine gives generated ones.
func (c *Checker) checkPlain(n *inventory.Node) {
	if hasPlaceholder(n.Name) {
		return
	}
	for _, d := range validate(n) {
		if !hasPlaceholder(d.Message) {
			c.atField(n, d.Code, d.Field, "%s", d.Message).hint = d.Hint
		}
	}
	c.checkFields(n, schema.For[api.ApplicationSpec](), nil, reflect.ValueOf(&n.Application.Spec), "spec")
}

// validate returns all that the engine says of an Application, under no policy.
func validate(n *inventory.Node) (all []*diag.Diagnostic) {
	app := *n.Application
	app.Spec.Project = projectName(n)
	listen := func(d *diag.Diagnostic) { all = append(all, d) }
	err := appset.Validate(&app, append(slices.Clip(n.Installation.Options), appset.WithWarnings(listen), appset.WithNotices(listen))...)
	return append(all, diag.All(err)...)
}

// checkFields finds the fields that decoding had no place for, in a value and below it.
func (c *Checker) checkFields(n *inventory.Node, t, parent *schema.Type, value reflect.Value, path string) {
	switch value = reflect.Indirect(value); {
	case !value.IsValid():
	case t.Kind == schema.List:
		for i := range value.Len() {
			c.checkFields(n, t.Elem, parent, value.Index(i), path+"["+strconv.Itoa(i)+"]")
		}
	case t.Kind == schema.Struct:
		extra := t.Extra(value)
		for _, key := range data.Keys(extra) {
			switch field, at := t.Field(key), fielddiff.Join(path, key); {
			case field == nil:
				c.atField(n, diag.UnknownField, at, "an Application has no field %s here, so it is dropped or refused", data.Describe(key)).hint = t.HintForUnknown(key, parent)
			case !field.LeavesOut(extra[key]) && !field.Type.Decode(reflect.New(field.Type.GoType()).Elem(), extra[key]):
				c.atField(n, diag.WrongType, at, "%s does not fit the field %s, so Kubernetes refuses the Application", data.Describe(extra[key]), key).
					hint = "write " + field.Type.Kind.String()
			}
		}
		for _, field := range t.Fields {
			if kind := field.Type.Kind; (kind == schema.Struct || kind == schema.List) && !field.In(value).IsZero() {
				c.checkFields(n, field.Type, t, field.In(value), path+"."+field.Name)
			}
		}
	}
}

// checkUnreadable tells of a plain Application that cannot be read. One that a search has
// only come upon may be a patch or a template.
func (c *Checker) checkUnreadable(n *inventory.Node) {
	if n.Kind != inventory.KindApplication || n.Gap == nil || n.Application != nil || len(n.Diagnostics) > 0 {
		return
	}
	if isFound(n) {
		text := outline.Text(n.Parent.Root.Content)
		if n.Name == "" || hasPlaceholder(n.Name) || strings.Contains(text, "{{") && !outline.DeclaresSet(text) {
			return
		}
	}
	c.inFile(n, diag.PassedOver, n.Gap.Position, "%s is passed over: %s", n, n.Gap.Message).hint = n.Gap.Cure
}
