package appset

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/render"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/rows"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/setup"
	"github.com/appset/appset/internal/validate"
	"github.com/appset/appset/params"
)

// Mode is the language of a template's strings.
type Mode = api.Mode

// The modes.
const (
	AsWritten    = api.AsWritten    // whichever the set's goTemplate field selects
	Placeholders = api.Placeholders // {{name}}
	GoTemplate   = api.GoTemplate   // {{ .name }}, with Sprig's functions
)

// Template is every layer of a set, merged and ready for rows. It is compiled
// on first use, and is safe for concurrent use. [Merge] makes one.
type Template struct {
	options *run.Settings
	origin  *api.Origin
	merged  *model.Template // It is nil if merging has failed.
	merging *report.Log     // It has the problems that merging met.
	warned  atomic.Bool     // The warnings among them have been handed out.

	compiled [GoTemplate + 1]atomic.Pointer[compiledTemplate]
	workers  *sync.Pool
}

// A worker has what is worth keeping from one row to the next: buffers, and the positions of warnings.
type worker struct {
	renderer *render.Renderer
	grouper  *report.Grouper
}

// compiledTemplate is a [Template] in one mode.
type compiledTemplate struct {
	*render.Compiled

	finisher *rows.Finisher // It is nil unless the set has defaults, vars or a when.
}

// ErrDropped is the cause of the error for rendering a row for which the set's when
// is false. Such a row has no Application, and [Rows] does not return it.
var ErrDropped = errors.New("the set's when is false for the row")

// Merge lays a generator's template over a set's own, by the rules of
// [github.com/appset/appset/merge.Templates]. Either may be partial.
//
// The result also has the set's stringTemplate below these two, its
// templatePatch above them, its defaults, vars and when, its syncPolicy and its
// namespace. It shares no memory with its inputs.
//
// A problem with them is reported by rendering: an error each time, and a
// warning once.
func Merge(main *api.ApplicationSet, generatorPartial api.Template, opts ...Option) *Template {
	r := run.New(context.Background(), &setup.New(opts).Settings)
	t := &Template{options: r.Options, origin: model.OriginOf(main), merging: r.Log, workers: &sync.Pool{}}
	r.Guard(t.origin, func() {
		own := model.OwnTemplate(main, r)
		if partial, at, ok := model.PartialTemplate(&generatorPartial, r); ok && own != nil {
			t.merged = own.With(partial, at, r.ArgoCD)
		}
	})
	return t
}

// Render returns the Application for one row, whose values may be of any
// ordinary Go types. It leaves the row as it is. The Application may yet be
// incomplete: see [Validate].
//
// The row gets the set's defaults and vars. If the set's when is false for it, the
// error wraps [ErrDropped].
//
// One row cannot show whether a key that it lacks is misspelt. So a missing key in a
// typed field is an error, unless [Merge] was given [WithWarnings], or [WithAllow]
// for [diag.MissingParameter]. The field is then left out.
func (t *Template) Render(p params.Map, mode Mode) (*api.Application, error) {
	result, err := t.render(context.Background(), generator.Row{Params: p}, mode, false)
	return result.Application, err
}

// RenderRow is like [Template.Render], but stops when ctx ends, names the row
// in messages, and also returns the row's policy. Given a row from [Rows], it also
// knows where Argo CD would hold that row otherwise.
func (t *Template) RenderRow(ctx context.Context, row generator.Row, mode Mode) (Result, error) {
	return t.render(ctx, row, mode, true)
}

// render is told whether its caller returns the whole result, or only the Application.
func (t *Template) render(ctx context.Context, row generator.Row, mode Mode, wholeResult bool) (Result, error) {
	if t.merging == nil {
		t = Merge(nil, api.Template{})
	}
	w, _ := t.workers.Get().(*worker)
	if w == nil {
		w = &worker{render.NewRenderer(nil), report.NewGrouper(t.options.Limits)}
	}
	defer t.workers.Put(w)
	renderer, result := w.renderer, Result{Source: row.Source}
	err := run.Do(ctx, t.options, t.origin, func(r *run.Run) {
		if t.merged == nil || t.options.Strict || len(t.options.Deny) > 0 || !t.warned.Swap(true) {
			r.Log.Append(t.merging)
		}
		compiled := t.compile(mode, r)
		r.Log.BeginRow(row.Source)
		var err error
		if wholeResult {
			result.Params, err = data.CopyRow(row.Params, t.options.Limits.Depth)
		} else { // Nothing keeps this row, so it need not be a copy.
			result.Params, err = data.AsRow(row.Params, t.options.Limits.Depth, func(any) {})
		}
		if !r.Accept(err, report.Place{}) || compiled == nil {
			return
		}
		r.ArgoCD.RoundsLongNumbers(result.Params)
		data.KeepRepositoryID(result.Params, row.Params)
		renderer.Run = r
		if compiled.finisher != nil && !row.Finished {
			var verdict rows.Verdict
			result.Params, verdict = compiled.finisher.FinishGiven(renderer.Evaluator, result.Params)
			if verdict == rows.Dropped {
				r.Log.Errorf(diag.Generator, compiled.When.At, "%v", ErrDropped).Cause = ErrDropped
			}
			if verdict != rows.Kept {
				return
			}
			row.ArgoCDParams = nil
		}
		var ok bool
		result.Application, result.SyncPolicy, ok = renderer.Render(compiled.Compiled, expr.Row{Params: result.Params, ArgoCDParams: row.ArgoCDParams})
		if ok && t.options.Target != nil {
			(&validate.Validator{Run: r, SourceOf: renderer.SourceOf}).FitsTarget(result.Application)
		}
		if wholeResult {
			result.Warnings = w.grouper.Warnings(r.Log.RowProblems(), &t.options.Policy)
		}
		if !wholeResult && t.options.Warn == nil && !t.options.Allows(diag.MissingParameter) {
			r.Log.FailUnfoundKeys()
		}
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// compile returns nil if an error has been logged. It keeps only what has
// succeeded, since a failure may be that of one call's context.
func (t *Template) compile(mode Mode, r *run.Run) *compiledTemplate {
	if mode < AsWritten || mode > GoTemplate {
		r.Log.Errorf(diag.Other, report.Place{}, "there is no mode %d", mode)
	}
	if r.Log.Errors() > 0 {
		return nil
	}
	kept := &t.compiled[t.merged.Mode(mode)]
	if kept.Load() == nil {
		language := t.merged.Language(mode, r)
		compiled := &compiledTemplate{render.Compile(t.merged, language, r), rows.NewFinisher(t.merged, language, r)}
		if r.Log.Errors() == 0 {
			kept.Store(compiled)
		}
	}
	return kept.Load()
}
