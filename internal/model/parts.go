package model

import (
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/layers"
	"github.com/appset/appset/internal/provider"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/setup"
	"github.com/appset/appset/internal/suggest"
)

// Parts is a checked generator, taken apart by when each part is rendered.
type Parts struct {
	Settings *Part // They are rendered with the row of each enclosing matrix.
	Values   *Part // They are rendered with those rows and then with the generator's own. It may be nil.
	Selector *Part // It may be nil.
	Layers   *Part // They are rendered with the generator's row over the outer ones. It may be nil.
	When     *Part // It is rendered as Layers is, and its data is a string. It may be nil.
	Prefix   string

	// Unused has the parts that Argo CD renders and then ignores. They matter only
	// because it fails if they do, so they are listed only for WithArgoCD.
	Unused []*Part

	IsStatic           bool // Its rows do not depend on the row of an outer matrix.
	IsStaticBeforeWhen bool // At most its condition does.

	Partial  map[string]any // This is the generator's template, or nil.
	Template *Template      // It has Partial on top. Only the set's own generators have one.
}

// Part is data of a generator that may hold expressions.
type Part struct {
	Type    *schema.Type
	Data    any // This is in normal form.
	At      report.Place
	dynamic bool
}

// NewPart returns the part that holds the given data.
func NewPart(t *schema.Type, value any, at report.Place) *Part {
	return &Part{Type: t, Data: value, At: at, dynamic: HasExpression(value)}
}

// IsDynamic reports whether there is a part, and a row can change it.
func (p *Part) IsDynamic() bool { return p != nil && p.dynamic }

// prepare checks a generator and those below it, and fills in their parts. It
// returns false if it logged an error.
func (g *Generator) prepare(inputs setup.Inputs, r *run.Run) bool {
	before := r.Log.Errors()
	if !g.checkKind(inputs, r) {
		return false
	}
	g.takeApart(r)
	if r.Log.Errors() > before {
		return false
	}
	g.checkProvider(r)
	g.checkLaterSettings(r)
	if hasChildren(g.Kind) && inputs.Generators[g.Kind] == nil {
		g.prepareChildren(inputs, r)
	}
	g.IsStaticBeforeWhen = g.IsStatic
	g.IsStatic = g.IsStatic && (!g.HasOuterRows || !g.When.IsDynamic())
	if g.Parent != nil && g.Partial != nil && !layers.IsFiller(schema.For[api.Template](), g.Partial) {
		r.Log.Warnf(diag.Ignored, g.At.Key("template").OnKey(), "a template on a child of a matrix or merge has no effect").
			Hint = "move it to the outermost generator"
	}
	return r.Log.Errors() == before
}

func (g *Generator) checkKind(inputs setup.Inputs, r *run.Run) bool {
	switch {
	case g.Kind == "":
		r.Log.Errorf(diag.Generator, g.entryAt(), "the generator has no kind").Hint = "a kind with no settings is written with braces, as in clusters: {}"
	case g.IsCustom && inputs.Generators[g.Kind] == nil:
		r.Log.Errorf(diag.Generator, g.At.OnKey(), "there is no generator of the kind %s", data.Describe(g.Kind)).
			Hint = suggest.Hint(g.Kind, append(builtInKinds(), data.Keys(inputs.Generators)...))
	case g.IsCustom && r.ArgoCD.Refuses(g.At.OnKey(), argocd.CustomGenerator, ""):
	case g.Written == nil:
		r.Log.Errorf(diag.WrongType, g.At, "the value must be an object, not %s", data.Describe(g.Entry[g.Kind]))
	default:
		return true
	}
	return false
}

func (g *Generator) takeApart(r *run.Run) {
	normal := func(value any, at report.Place) any {
		value, _ = r.Normalize(value, at)
		return value
	}
	kindType, settings := schema.For[api.Generator]().Child(g.Kind), map[string]any{}
	if g.IsCustom {
		kindType = schema.Free
		c := checker{Run: r, checksFields: true}
		c.value(schema.For[api.Template](), g.Written["template"], g.At.Key("template"))
		c.value(schema.For[map[string]string](), g.Written["values"], g.At.Key("values"))
	}
	for _, key := range data.Keys(g.Written) {
		value, at := g.Written[key], g.At.Key(key)
		_, isList := value.([]any)
		switch {
		case value == nil || !g.IsCustom && (key == "generators" || kindType.Field(key) == nil):
		case key == "template":
			g.Partial, _ = normal(value, at).(map[string]any)
		case key == "values":
			g.Values = NewPart(schema.For[map[string]string](), normal(value, at), at)
		case key == "layers" && !g.IsCustom:
			if !isList {
				r.Log.Errorf(diag.WrongType, at, "the value must be a list, not %s", data.Describe(value)).Hint = "each of its items may hold expressions"
			}
			g.Layers = NewPart(schema.For[[]string](), normal(value, at), at)
		case key == "elements" && isList && !g.HasOuterRows: // They may be many, and are copied one by one as rows.
			settings[key] = value
		default:
			settings[key] = normal(value, at)
		}
	}
	g.Settings = &Part{Type: kindType, Data: settings, At: g.At, dynamic: g.HasOuterRows && HasExpression(settings)}
	if at := g.entryAt().Key("selector"); g.Entry["selector"] != nil {
		g.Selector = NewPart(schema.For[api.Selector](), normal(g.Entry["selector"], at), at)
	}
	g.When = conditionOf(g.Entry, g.entryAt(), r)
	g.Prefix, _ = g.Entry["prefix"].(string)
	if expr.Has(g.Prefix) {
		r.Log.Errorf(diag.Generator, g.entryAt().Key("prefix"), "a prefix is a name, and cannot hold an expression")
	} else if strings.Contains(g.Prefix, ".") { // Placeholders would read it as a path, and a Go template as one key.
		r.Log.Errorf(diag.Generator, g.entryAt().Key("prefix"), "a prefix is one name, and cannot hold a dot").
			Hint = "write " + data.Describe(strings.ReplaceAll(g.Prefix, ".", "_"))
	}
	if g.HasOuterRows && r.ArgoCD.On {
		g.Unused = []*Part{g.Selector}
		if g.Kind != "matrix" && g.Kind != "merge" { // Argo CD does not even read the template of a nested one.
			g.Unused = append(g.Unused, NewPart(schema.For[api.Template](), g.Partial, g.At.Key("template")))
		}
	}
	g.IsStatic = !slices.ContainsFunc(append(g.Unused, g.Settings, g.Values, g.Selector, g.Layers), (*Part).IsDynamic)
}

// conditionOf returns the when of a set's spec or of a generator's entry, or nil.
func conditionOf(holder map[string]any, at report.Place, r *run.Run) *Part {
	if holder["when"] == nil {
		return nil
	}
	when := NewPart(schema.For[string](), data.Text(holder["when"]), at.Key("when"))
	if !when.IsDynamic() {
		expr.Truth(when.Data, when.At, r.Log)
	}
	return when
}

func (g *Generator) prepareChildren(inputs setup.Inputs, r *run.Run) {
	at := g.At.Key("generators")
	switch entries := len(listAt(g.Written, "generators")); {
	case entries < 2:
		r.Log.Errorf(diag.Generator, at, "a %s needs at least two generators, and has %d", g.Kind, entries)
	case g.Depth() > 1:
		r.ArgoCD.Refuses(g.At, argocd.DeepGenerators, "")
	case entries > 2 && g.Kind == "matrix":
		r.ArgoCD.Refuses(at, argocd.WideMatrix, "")
	}
	var previous *Generator
	for _, child := range g.Children {
		if !child.prepare(inputs, r) {
			continue
		}
		if previous != nil && previous.Index == child.Index {
			r.Log.Errorf(diag.Generator, child.entryAt(), "a child of a %s has one kind, not both %s and %s", g.Kind, previous.Kind, child.Kind).
				Hint = "start each generator with a dash"
		}
		previous, g.IsStatic = child, g.IsStatic && child.IsStatic
	}
}

// checkProvider checks the settings and filters of a pullRequest or scmProvider
// generator. They are free-form in the api structs, so a flaw in them is only a notice.
func (g *Generator) checkProvider(r *run.Run) {
	if g.Settings.Type.Field("filters") == nil {
		return
	}
	for _, p := range provider.Check(g.Spec(g.Settings.Data)) {
		at := g.At.Follow(p.Path)
		switch {
		case p.Fault == provider.BadPattern:
			r.Log.Errorf(diag.Generator, at, "%s", p.Message).Hint = p.Hint
		case p.Fault != provider.Missing && r.ArgoCD.Refuses(at.OnKey(), argocd.ProviderSetting, strings.TrimSuffix(p.Message+": "+p.Hint, ": ")):
		case r.Options.WantsNotices():
			r.Log.Noticef(diag.UnknownSetting, at.OnKey(), "%s", p.Message).Hint = p.Hint
		}
	}
}

// Spec returns a generator of g's kind alone, with the given settings.
func (g *Generator) Spec(settings any) *api.Generator {
	entry := map[string]any{g.Kind: settings}
	if g.IsCustom {
		return &api.Generator{Extra: entry}
	}
	return schema.Decode[api.Generator](entry)
}

// PartialTemplate returns the generator's template in its Go type, with its origin.
func (g *Generator) PartialTemplate() api.Template {
	template := *schema.Decode[api.Template](g.Partial)
	if g.At.Origin != nil && len(g.Partial) > 0 {
		origin := *g.At.Origin
		origin.Path, template.Origin = g.At.Key("template").Path.Steps(), &origin
	}
	return template
}

// HasExpression reports whether any key or string in some data may hold an expression.
func HasExpression(value any) bool {
	switch v := value.(type) {
	case string:
		return expr.Has(v)
	case []any:
		return slices.ContainsFunc(v, HasExpression)
	case map[string]any:
		for key, item := range v {
			if expr.Has(key) || HasExpression(item) {
				return true
			}
		}
	}
	return false
}

// EachExpression visits, in order, each key and string in some data that may
// hold an expression. Locate gives the place of a path in the data.
func EachExpression(value any, locate func(*report.Path) report.Place, visit func(source string, at report.Place)) {
	var walk func(value any, path *report.Path)
	walk = func(value any, path *report.Path) {
		switch v := value.(type) {
		case string:
			if expr.Has(v) {
				visit(v, locate(path))
			}
		case []any:
			for i, item := range v {
				walk(item, path.Index(i))
			}
		case map[string]any:
			for _, key := range data.Keys(v) {
				if expr.Has(key) {
					visit(key, locate(path.Key(key)).OnKey())
				}
				walk(v[key], path.Key(key))
			}
		}
	}
	walk(value, nil)
}
