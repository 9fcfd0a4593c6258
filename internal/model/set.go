// Package model checks an ApplicationSet once, and turns it into what every
// later stage walks: a tree of generators, and the layers of the template.
package model

import (
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/mistakes"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/setup"
)

// Set is a checked ApplicationSet.
type Set struct {
	API        *api.ApplicationSet
	Inputs     setup.Inputs
	At         report.Place // This is the place of the set's spec.
	Language   expr.Language
	Template   *Template    // It serves each generator that has no template.
	Generators []*Generator // These are the set's own, less those with an error.
}

// New returns the model of a set, or nil if an error keeps all of it from
// running. An error in one generator leaves out only that one.
func New(set *api.ApplicationSet, inputs setup.Inputs, r *run.Run) *Set {
	encoded, ok := Encode(set, r)
	if !ok {
		return nil
	}
	spec := objectAt(encoded, "spec")
	s := &Set{API: set, Inputs: inputs, At: report.Place{Origin: set.Origin}.Key("spec"), Template: newTemplate(set, spec, r)}
	if s.Template == nil {
		return nil
	}
	s.Language = s.Template.Language(api.AsWritten, r)
	if r.Log.Errors() > 0 {
		return nil
	}
	if spec["generators"] == nil { // To take that for no rows would prune everything.
		r.Log.Errorf(diag.Generator, s.At, "the set has no generators").Hint = "write generators: [] for no Applications"
	}
	for _, g := range Tree(encoded, set.Origin, &setup.Options{Inputs: inputs}) {
		if g.prepare(inputs, r) {
			g.Template = s.Template.With(g.Partial, g.At.Key("template"), r.ArgoCD)
			s.Generators = append(s.Generators, g)
		}
	}
	if r.Options.WantsNotices() {
		mistakes.CheckStrategy(set.Spec.Strategy, s.At.Key("strategy"), r.Log)
	}
	return s
}

// OriginOf returns where a set was read. The set may be nil.
func OriginOf(set *api.ApplicationSet) *api.Origin {
	if set == nil {
		return nil
	}
	return set.Origin
}

// Encode returns the data of a set, whose fields it has checked. The data shares
// its free-form values with the set. It returns false if it logged an error.
//
// Parsing has checked the types too, but a set may have been built or changed in
// Go since. And only the data shows a field together with what Extra holds for it.
func Encode(set *api.ApplicationSet, r *run.Run) (map[string]any, bool) {
	if set == nil {
		r.Log.Errorf(diag.NoApplicationSet, report.Place{}, "the ApplicationSet is nil")
		return nil, false
	}
	r.Meter.Next()
	at := report.Place{Origin: set.Origin}
	encoded, err := schema.Encode(set)
	return encoded, r.Accept(err, at) && checker{Run: r, checksFields: true}.check(schema.For[api.ApplicationSet](), encoded, at) &&
		fitsSetCRD(encoded, at, r)
}

// TemplatePrograms compiles each string that makes an Application of a row.
func (s *Set) TemplatePrograms(r *run.Run) (programs []*expr.Program) {
	compile := s.compilerInto(&programs, r)
	EachExpression(s.Template.Vars, s.At.Key("vars").Join, compile)
	if when := s.Template.When; when != nil {
		EachExpression(when.Data, when.At.Join, compile)
	}
	return append(programs, s.ApplicationPrograms(r)...)
}

// ApplicationPrograms compiles those of [Set.TemplatePrograms] that read a finished row,
// which are all but the vars and the when.
func (s *Set) ApplicationPrograms(r *run.Run) (programs []*expr.Program) {
	compile := s.compilerInto(&programs, r)
	compile(s.Template.StringTemplate, s.At.Key("stringTemplate"))
	for _, t := range s.Templates() {
		EachExpression(t.Fields.Value, t.Fields.PlaceOf, compile)
	}
	EachExpression(s.Template.Policy, s.At.Key("syncPolicy").Join, compile)
	compile(s.Template.Patch, s.At.Key("templatePatch"))
	return programs
}

// GeneratorPrograms compiles each string of a generator that a row is rendered into.
func (s *Set) GeneratorPrograms(r *run.Run) (programs []*expr.Program) {
	for g := range Walk(s.Generators) {
		parts := []*Part{g.Settings, g.Layers, g.Values, g.When}
		if g.Parent != nil && g.Parent.HasOuterRows {
			parts = append(parts, g.Selector)
		}
		for _, part := range parts {
			if part.IsDynamic() {
				EachExpression(part.Data, part.At.Join, s.compilerInto(&programs, r))
			}
		}
	}
	return programs
}

func (s *Set) compilerInto(programs *[]*expr.Program, r *run.Run) func(source string, at report.Place) {
	return func(source string, at report.Place) {
		r.Meter.Next()
		if p := s.Language.Compile(source, at, r); p != nil {
			*programs = append(*programs, p)
		}
	}
}

// Templates returns each template that a generator uses, once. A set with no
// generators still has its own.
func (s *Set) Templates() (all []*Template) {
	ownIsUsed := len(s.Generators) == 0
	for _, g := range s.Generators {
		if g.Template == s.Template {
			ownIsUsed = true
		} else {
			all = append(all, g.Template)
		}
	}
	if ownIsUsed {
		return append([]*Template{s.Template}, all...)
	}
	return all
}

// objectAt and listAt take a value of any Go type that a caller has put in Extra.
func objectAt(parent map[string]any, key string) map[string]any { return asObject(parent[key]) }

func listAt(parent map[string]any, key string) []any {
	plain, _ := data.Plain(parent[key])
	list, _ := plain.([]any)
	return list
}

func asObject(value any) map[string]any {
	plain, _ := data.Plain(value)
	object, _ := plain.(map[string]any)
	return object
}
