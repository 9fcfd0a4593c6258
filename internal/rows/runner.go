// Package rows runs the generators of a set: the built-in kinds, those that the
// caller supplies, and the selectors and values that all kinds have.
//
// A row is never changed once it has been returned, so rows share what is
// nested in them.
package rows

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/budget"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/plan"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/params"
)

// Row is the parameters for one Application, in the form that templates see.
type Row struct {
	expr.Row
	Source string

	// From has the rows that this one was made of, and first those whose
	// parameters win. It is recorded only where it is needed, as for an explanation.
	From []Row
	// Reads has the parameters behind a part that is a variable, for an explanation.
	Reads []data.Read
}

func newRow(row params.Map, source string) Row {
	return Row{Row: expr.Row{Params: row}, Source: source}
}

// Runner runs the generators of one set for one call, and reads each input once.
type Runner struct {
	*run.Run

	// Drop, if set, is told of each row that is left out. Rows then also record
	// what they were made of.
	Drop func(source string, rule report.Place, reason string)

	set       *model.Set
	mode      mode
	evaluator *expr.Evaluator
	finisher  *Finisher // It may be nil.
	total     int64     // This counts the rows of the set's generators so far.
	kept      int64     // This counts those that the finisher has kept.

	defaultHasLostDigits bool // One of the set's defaults has an error for that.

	states   map[*model.Generator]*state
	plans    map[*model.Part]*plan.Plan
	repos    map[repoKey]*repo
	clusters *clusterList
	answers  map[string]answer // These are the suppliers', by request.

	// Messages need these only rarely, so each is worked out on first use.
	references   func() []expr.Reference
	manifest     func() *report.Locator
	namesOutside map[*model.Part][]string // These are the parameters that the rest of the set reads.
}

// state is what one call has learnt of a generator.
type state struct {
	// A static generator runs once. Being rendered with a row drops its nulls, so
	// it has one outcome without outer rows and one with them.
	outcomes      [2]*outcome
	finalOutcomes [2]*outcome // These are the same after the condition and the prefix.
	inputFailed   bool        // Its input is not asked again.
	values        []*value
	layers        []*layer
	when          *expr.Program

	inputIsChecked    bool
	numbersAreChecked bool
	hasLostDigits     bool // An element of its list has an error for that.
}

// outcome is a generator's rows, and whether they are all of them.
type outcome struct {
	rows     []Row
	complete bool
}

// NewRunner returns a runner that logs to r.
func NewRunner(set *model.Set, r *run.Run) *Runner {
	runner := &Runner{
		Run: r, set: set, mode: modeOf(set.Language.Mode, r), evaluator: expr.NewEvaluator(r),
		states: map[*model.Generator]*state{}, plans: map[*model.Part]*plan.Plan{}, repos: map[repoKey]*repo{}, answers: map[string]answer{},
		namesOutside: map[*model.Part][]string{},
	}
	runner.references, runner.manifest = sync.OnceValue(runner.findReferences), sync.OnceValue(runner.parseManifestIfNeeded)
	runner.finisher = NewFinisher(set.Template, set.Language, r)
	if defaults := set.Template.Defaults; defaults != nil && (r.Options.WantsNotices() || data.Contains(defaults, data.IsHuge)) {
		runner.defaultHasLostDigits = runner.checkNumbersAt(set.At.Key("defaults"))
	}
	return runner
}

// Each hands the rows of one of the set's own generators to yield. After an
// error it hands over only the rows that the error cannot have touched.
//
// The rows of a matrix are made one at a time. Those of any other generator, and
// so of a matrix's children, are held together.
func (r *Runner) Each(g *model.Generator, yield func(Row)) {
	defer r.Log.BeginRow("")
	if g.Kind != "matrix" || g.Children == nil {
		rows, _ := r.rows(g, nil)
		r.total += int64(len(rows))
		r.checkCount(g, r.total)
		for _, row := range rows {
			r.finishRow(g, row, yield)
		}
		return
	}
	selector, around := r.selectorOf(g, nil), r.surroundings(nil)
	r.matrix(g, nil, func(row Row) {
		if selector.keeps(row) && r.tryCondition(g, around, nil, row) == Kept {
			r.total++
			r.checkCount(g, r.total)
			r.finishRow(g, r.moveUnder(g.Prefix, row), yield)
		}
	})
	selector.finish()
}

// Finish is called after the last generator. It reports what shows only then.
func (r *Runner) Finish() {
	if r.Options.WantsNotices() && r.Log.Errors() == 0 {
		r.noticeUnusedLayers()
		if r.kept == 0 {
			r.noticeNoApplications()
		}
	}
	if r.kept > 0 || r.total > 0 && r.Log.Errors() > 0 {
		return
	}
	// As in Argo CD, a string that does not compile fails only the rows that run it.
	for _, p := range r.set.TemplatePrograms(r.Run) {
		r.Log.ReplayAsWarnings(p.Problems)
	}
}

// rows runs a generator. Outer has the row of each matrix that it is a later
// child of, or lies inside one of, outermost first.
func (r *Runner) rows(g *model.Generator, outer []Row) (rows []Row, complete bool) {
	if g.When == nil && g.Prefix == "" {
		return r.selectedRows(g, outer)
	}
	known := &r.stateOf(g).finalOutcomes[min(len(outer), 1)]
	if *known != nil {
		return (*known).rows, (*known).complete
	}
	rows, complete = r.selectedRows(g, outer)
	rows, ok := r.applyWhenAndPrefix(g, rows, outer)
	if g.IsStatic && g.Parent != nil {
		*known = &outcome{rows, complete && ok}
	}
	return rows, complete && ok
}

// selectedRows is rows before the generator's condition and prefix.
func (r *Runner) selectedRows(g *model.Generator, outer []Row) (rows []Row, complete bool) {
	known := &r.stateOf(g).outcomes[min(len(outer), 1)]
	if *known != nil {
		return (*known).rows, (*known).complete
	}
	if r.stateOf(g).inputFailed {
		return nil, false
	}
	before := r.Log.Errors()
	spec, complete := r.settings(g, outer)
	if complete {
		rows, complete = r.produce(g, spec, outer)
		r.checkCount(g, int64(len(rows)))
		if r.ArgoCD.On && g.Children == nil && !r.mode.sharesMaps() { // Argo CD flattens a new row for placeholders.
			r.checkFlattenedNames(g, rows...)
		}
		var hasAll bool
		rows, hasAll = r.addFromRepo(g, spec, rows, outer)
		complete = complete && hasAll
		rows = r.addValues(g, rows, outer)
		if isFlatList(spec) {
			rows = r.flatList(g, rows, complete && r.Log.Errors() == before)
		}
	}
	if selector := r.selectorOf(g, outer); selector != nil {
		rows = slices.DeleteFunc(rows, func(row Row) bool { return !selector.keeps(row) })
		selector.finish()
	}
	complete = complete && r.Log.Errors() == before
	if g.IsStaticBeforeWhen && g.Parent != nil {
		*known = &outcome{rows, complete}
	}
	return rows, complete
}

// produce returns a new slice of rows, before their values and selector. It is
// the one place that says which code runs each kind.
func (r *Runner) produce(g *model.Generator, spec *api.Generator, outer []Row) (rows []Row, complete bool) {
	switch supplier := r.set.Inputs.Generators[g.Kind]; {
	case supplier != nil:
		return r.supplied(g, supplier, spec, outer)
	case spec.List != nil:
		return r.list(g, spec.List)
	case spec.Clusters != nil:
		return r.clusterRows(g, spec.Clusters, outer)
	case spec.Git != nil:
		return r.git(g, spec.Git, outer)
	case spec.OCI != nil:
		return r.git(g, (*api.GitGenerator)(spec.OCI), outer)
	case spec.Matrix != nil:
		complete = r.matrix(g, outer, func(row Row) { rows = append(rows, row) })
		return rows, complete
	case spec.Merge != nil:
		return r.merge(g, spec.Merge.MergeKeys, outer)
	}
	r.missingInput(g, "the rows of a "+g.Kind+" generator", "WithGenerator")
	return nil, false
}

func (r *Runner) stateOf(g *model.Generator) *state {
	if r.states[g] == nil {
		r.states[g] = &state{}
	}
	return r.states[g]
}

// blameOuterRow attributes problems to the row of the innermost matrix, if any.
func (r *Runner) blameOuterRow(outer []Row) {
	if len(outer) == 0 {
		r.Log.BeginRow("")
	} else {
		r.Log.BeginRow(outer[len(outer)-1].Source)
	}
}

// drop tells an explanation of a row that a generator leaves out. If that may
// depend on an outer row, the source names that row too.
func (r *Runner) drop(g *model.Generator, outer []Row, source string, rule report.Place, format string, args ...any) {
	if r.Drop == nil {
		return
	}
	if g.Settings.IsDynamic() || g.Selector.IsDynamic() || g.Children != nil && !g.IsStatic {
		source = withOuterSources(outer, source)
	}
	r.Drop(source, rule, fmt.Sprintf(format, args...))
}

// withOuterSources names a row as a matrix would once it had joined it.
func withOuterSources(outer []Row, source string) string {
	for _, row := range slices.Backward(outer) {
		source = row.Source + " × " + source
	}
	return source
}

// extend adds a generator's own parameters to a row that nothing else holds yet.
// The note tells an explanation where they come from.
func (r *Runner) extend(row Row, own params.Map, note string) Row {
	if r.Drop != nil {
		row.From = []Row{newRow(own, row.Source+note), row}
		row.Params = maps.Clone(row.Params)
	}
	return r.mode.extend(row, own)
}

func (r *Runner) checkCount(g *model.Generator, rows int64) {
	if limit := r.Budget.Limits.Rows; rows > int64(limit) {
		r.Stop(g.At, budget.Exceeded("Rows", limit, "rows in a set"))
	}
}

// chargeForMap pays for one map of a row.
func chargeForMap(r *run.Run, entries int) {
	r.Budget.Charge(int64(4+entries), int64(budget.MapSize+budget.EntrySize*entries))
}

// chargeForCopy pays for a deep copy of a value whose depth has been checked.
func chargeForCopy(r *run.Run, value any) { r.Budget.Charge(sizeOfCopy(value)) }

func sizeOfCopy(value any) (steps, bytes int64) {
	add := func(item any) {
		if _, isString := item.(string); !isString {
			itemSteps, itemBytes := sizeOfCopy(item)
			steps, bytes = steps+itemSteps, bytes+itemBytes
		}
	}
	switch v := value.(type) {
	case map[string]string:
		return int64(4 + len(v)), int64(budget.MapSize + budget.EntrySize*len(v))
	case map[string]any:
		steps, bytes = int64(4+len(v)), int64(budget.MapSize+budget.EntrySize*len(v))
		for _, item := range v {
			add(item)
		}
	case []any:
		steps, bytes = int64(len(v)), int64(budget.ValueSize*len(v))
		for _, item := range v {
			add(item)
		}
	}
	return steps, bytes
}
