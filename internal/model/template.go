package model

import (
	"reflect"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/layers"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
)

// Template is a checked copy of the parts of a set that rendering needs.
type Template struct {
	At     report.Place  // This is the place of the set's spec.
	Fields *layers.Field // This is the main template, under a generator's if there is one.

	Main                  map[string]any // This is the main template alone.
	StringTemplate, Patch string
	Policy                any // This is the data of the set's syncPolicy, or nil.
	Strategy              *api.Strategy
	Defaults, Vars        map[string]any // Each is nil if it is empty.
	When                  *Part          // It may be nil.
	Namespace             string

	mode    api.Mode
	options []string
}

// templateFields are the fields of a set's spec that have a bearing on a row.
var templateFields = []string{
	"goTemplate", "goTemplateOptions", "defaults", "vars", "when", "stringTemplate", "template", "templatePatch", "syncPolicy",
}

// OwnTemplate is [New] for the template of a set alone. It does not look at the
// generators, which may be long. It returns nil if it logged an error.
func OwnTemplate(set *api.ApplicationSet, r *run.Run) *Template {
	if set == nil {
		r.Log.Errorf(diag.NoApplicationSet, report.Place{}, "the ApplicationSet is nil")
		return nil
	}
	at, spec := report.Place{Origin: set.Origin}, map[string]any{"generators": []any{}}
	for _, name := range templateFields {
		value, present, err := schema.For[api.ApplicationSetSpec]().Get(reflect.ValueOf(&set.Spec).Elem(), name)
		if !r.Accept(err, at.Key("spec").Key(name)) {
			return nil
		}
		if present {
			spec[name] = value
		}
	}
	if !(checker{Run: r, checksFields: true}).check(schema.For[api.ApplicationSetSpec](), spec, at.Key("spec")) ||
		!fitsSetCRD(map[string]any{"spec": spec}, at, r) {
		return nil
	}
	return newTemplate(set, spec, r)
}

// newTemplate takes the checked data of the set's spec.
func newTemplate(set *api.ApplicationSet, spec map[string]any, r *run.Run) *Template {
	at := report.Place{Origin: set.Origin}.Key("spec")
	main, mainIsData := r.Normalize(spec["template"], at.Key("template"))
	policy, policyIsData := r.Normalize(spec["syncPolicy"], at.Key("syncPolicy"))
	logDuplicateKeys(set.Origin, r)
	before := r.Log.Errors()
	object := func(key string) map[string]any {
		if len(objectAt(spec, key)) == 0 {
			return nil
		}
		normal, _ := r.Normalize(spec[key], at.Key(key))
		return asObject(normal)
	}
	defaults, vars, when := object("defaults"), object("vars"), conditionOf(spec, at, r)
	if !mainIsData || !policyIsData || r.Log.Errors() > before {
		return nil
	}
	t := &Template{
		At: at, Main: asObject(main), StringTemplate: set.Spec.StringTemplate, Patch: set.Spec.TemplatePatch, Policy: policy,
		Strategy: set.Spec.Strategy.DeepCopy(), Namespace: set.Namespace, Defaults: defaults, Vars: vars, When: when,
		mode: set.Spec.Mode(), options: slices.Clone(set.Spec.GoTemplateOptions),
	}
	t.Fields = &layers.Field{Value: t.Main, Layer: layers.Template, At: at.Key("template")}
	return t
}

// logDuplicateKeys repeats the warnings of parsing, if this call makes errors of them.
func logDuplicateKeys(origin *api.Origin, r *run.Run) {
	if origin == nil || !r.Options.Denies(diag.DuplicateKey) {
		return
	}
	for _, d := range origin.DuplicateKeys {
		problem := r.Log.Errorf(diag.DuplicateKey, report.Place{}, "%s", d.Message)
		problem.Position, problem.Hint = d.Position, d.Hint
	}
}

// PartialTemplate returns the checked data of a template that a caller has
// handed in, and its place. It returns false if it logged an error.
func PartialTemplate(partial *api.Template, r *run.Run) (map[string]any, report.Place, bool) {
	at := report.Place{Path: report.PathOf("template")}
	if origin := partial.Origin; origin != nil {
		at = report.Place{Origin: origin, Path: report.PathOf(origin.Path...)}
	}
	encoded, err := schema.Encode(partial)
	normal, isData := r.Normalize(encoded, at)
	ok := r.Accept(err, at) && isData &&
		(len(encoded) == 0 || checker{Run: r, checksFields: true}.check(schema.For[api.Template](), normal, at))
	return asObject(normal), at, ok
}

// With returns t under a generator's template, which lies at the given place.
// It is t itself if that template is empty.
func (t *Template) With(partial map[string]any, at report.Place, argoCD argocd.Switch) *Template {
	if len(partial) == 0 {
		return t
	}
	typ, merged := schema.For[api.Template](), *t
	partial = data.Clone(partial)
	layers.WarnOrReproduceZeroOverrides(typ, t.Main, partial, at, argoCD)
	merged.Fields = layers.Merge(typ, t.Fields, &layers.Field{Value: partial, Layer: layers.Generator, At: at})
	return &merged
}

// Mode returns the mode that the given one stands for in this set.
func (t *Template) Mode(mode api.Mode) api.Mode {
	if mode == api.AsWritten {
		return t.mode
	}
	return mode
}

// Language returns a mode with the set's options. It logs those that are unknown.
func (t *Template) Language(mode api.Mode, r *run.Run) expr.Language {
	options := t.options
	if t.Mode(mode) != api.GoTemplate { // As in Argo CD, a set's options are then ignored.
		options = nil
	}
	return expr.NewLanguage(t.Mode(mode), options, t.At.Key("goTemplateOptions"), r)
}

// Unrendered returns a copy of the merged template without its nulls.
func (t *Template) Unrendered() map[string]any {
	copied, _ := data.Normalize(t.Fields.Value, data.MaxDepth) // It is in normal form already.
	return schema.For[api.Template]().Tidy(copied).(map[string]any)
}
