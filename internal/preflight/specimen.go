package preflight

import (
	"slices"
	"strings"
	"unicode"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/yamlread"
)

// A specimen is a template with nothing left in it that depends on the row.
type specimen struct {
	model.Template

	run      *run.Run
	language expr.Language
	known    expr.Known
	filler   string // It stands for what an expression writes into a string.

	unknown  []*report.Path // The row gives all that lies at or below these.
	open     []*report.Path // The row may add to the objects at these, by a key with an expression.
	hasBody  bool           // The row may give anything that the template lacks.
	hasPatch bool           // The row may change anything but the project.

	misfits []misfit
}

// A misfit is a typed field whose fixed text rules its type out.
type misfit struct {
	at   report.Place
	kind schema.Kind
	lead string
}

func newSpecimen(t *model.Template, language expr.Language, known expr.Known, filler string, r *run.Run) *specimen {
	s := &specimen{Template: *t, run: r, language: language, known: known, filler: filler}
	fields := *t.Fields
	fields.Value = s.replace(schema.For[api.Template](), fields.Value, nil)
	s.Fields, s.Policy = &fields, s.constantPolicy()
	if body := s.dynamic(t.StringTemplate); body != nil {
		s.StringTemplate, s.hasBody = brokenLead(body, r), true
	}
	if patch := s.dynamic(t.Patch); patch != nil {
		s.Patch, s.hasPatch = brokenLead(patch, r), true
		if patch.HasGoControl() && !isYAML(patch.Outline("x"), r) && !isYAML(patch.Outline(""), r) {
			s.Patch = patch.Outline("x")
		}
	}
	return s
}

func isYAML(text string, r *run.Run) bool {
	_, err := r.ReadYAML(text, &yamlread.Reader{})
	return err == nil
}

// brokenLead returns the text before a document's first action if YAML stops at a character
// in it, such as a tab that indents a line. Otherwise it returns "". Later text proves
// nothing, since an action may open a quoted string.
func brokenLead(document *expr.Program, r *run.Run) string {
	lead := strings.TrimRightFunc(document.Lead(), unicode.IsSpace)
	if strings.IndexAny(strings.TrimSpace(lead), "{[") == 0 { // JSON may have tabs.
		return ""
	}
	_, err := r.ReadYAML(lead, &yamlread.Reader{})
	if err != nil && (strings.Contains(err.Message, "tab character") || strings.Contains(err.Message, "cannot start any token")) {
		return lead
	}
	return ""
}

// noteMisfit records a field for a number or a boolean whose text starts with a word
// that YAML can read as neither, whatever follows it.
func (s *specimen) noteMisfit(t *schema.Type, p *expr.Program, at report.Place) {
	const keywords = " null true false yes no on off"
	lead := strings.TrimSpace(p.Lead())
	word := lead[:len(lead)-len(strings.TrimLeftFunc(lead, unicode.IsLetter))]
	mayBeKeyword := strings.Contains(keywords, " "+strings.ToLower(word))
	if (t.Kind == schema.Int || t.Kind == schema.Bool) && !mayBeKeyword {
		s.misfits = append(s.misfits, misfit{at: at, kind: t.Kind, lead: lead})
	}
}

// dynamic returns the program of a string, or nil if it gives the same for every row.
func (s *specimen) dynamic(source string) *expr.Program {
	s.run.Meter.Next()
	if p := s.language.Compile(source, s.At, s.run); p != nil && !p.IsConstant(s.known) {
		return p
	}
	return nil
}

// replace returns a copy of a value with a stand-in for each part that depends on the row.
func (s *specimen) replace(t *schema.Type, value any, path *report.Path) any {
	switch v := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range data.Keys(v) {
			if s.dynamic(key) != nil {
				s.open = append(s.open, path)
			} else {
				object[key] = s.replace(t.Child(key), v[key], path.Key(key))
			}
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = s.replace(t.Child(""), item, path.Index(i))
		}
		return list
	case string:
		if p := s.dynamic(v); p != nil && t.TakesText() && p.Pipe() == expr.NoPipe {
			return p.Outline(s.filler)
		} else if p != nil {
			s.noteMisfit(t, p, s.Fields.PlaceOf(path))
			s.unknown = append(s.unknown, path)
			return standIn(t)
		}
	}
	return value
}

// standIn returns a value of a type, so that its field is there and a list keeps its indexes.
func standIn(t *schema.Type) any {
	switch t.Kind {
	case schema.Bool:
		return false
	case schema.Int:
		return int64(0)
	case schema.List:
		return []any{standIn(t.Elem)}
	case schema.Struct, schema.Map, schema.Object:
		return map[string]any{}
	}
	return "x"
}

// constantPolicy returns the part of the set's syncPolicy that is the same for every row.
func (s *specimen) constantPolicy() any {
	written, _ := s.Policy.(map[string]any)
	constant := map[string]any{}
	for key, value := range written {
		text, _ := value.(string)
		if p := s.dynamic(text); p != nil {
			s.noteMisfit(schema.For[api.SetSyncPolicy]().Child(key), p, s.At.Key("syncPolicy").Key(key))
		} else if s.dynamic(key) == nil {
			constant[key] = value
		}
	}
	return constant
}

func (s *specimen) isUnknown(path *report.Path, has bool) bool {
	isAbove := func(other *report.Path) bool { return report.Place{Path: other}.Contains(report.Place{Path: path}) }
	return s.hasPatch && path.String() != "spec.project" || slices.ContainsFunc(s.unknown, isAbove) ||
		!has && (s.hasBody || slices.ContainsFunc(s.open, isAbove))
}
