package rows

import (
	"slices"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/plan"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/params"
)

// varsKey names both the set's field and the parameter that holds the variables.
const varsKey = "vars"

// variable is one entry of a set's vars.
type variable struct {
	name  string
	at    report.Place
	plan  *plan.Plan
	needs dependencies
}

// dependencies are the variables that some expressions read.
type dependencies struct {
	named []*variable
	all   bool // They also take the whole row or all of vars, as tpl does.
}

func dependenciesOf(programs []*expr.Program, byName map[string]*variable) (needs dependencies) {
	for _, p := range programs {
		for _, ref := range p.References() {
			needs.all = needs.all || ref.Name == "" || ref.Name == varsKey
			if v := variableAt(ref.Name, byName); v != nil {
				needs.named = append(needs.named, v)
			}
		}
	}
	return needs
}

// variableAt returns the variable that a parameter such as vars.db.port lies in, or nil.
// The name of a variable may have dots itself, so the longest one wins.
func variableAt(parameter string, byName map[string]*variable) *variable {
	name, isVariable := strings.CutPrefix(parameter, varsKey+".")
	if !isVariable {
		return nil
	}
	for name != "" {
		if v := byName[name]; v != nil {
			return v
		}
		lastDot := strings.LastIndexByte(name, '.')
		name = name[:max(lastDot, 0)]
	}
	return nil
}

// compileVars puts the variables in an order in which each follows those that it reads.
func (f *Finisher) compileVars(written map[string]any, language expr.Language, r *run.Run) {
	compile := func(v *variable, language expr.Language) {
		r.Meter.Next()
		v.plan = plan.Compiler{Language: language, Run: r, Locate: v.at.Join, KeepTypes: true}.Compile(schema.Free, written[v.name])
	}
	var all []*variable
	byName := map[string]*variable{}
	for _, name := range data.Keys(written) {
		v := &variable{name: name, at: f.at.Key(varsKey).Key(name)}
		compile(v, language)
		all = append(all, v)
		byName[name] = v
	}
	for _, v := range all {
		v.needs = dependenciesOf(v.plan.Programs, byName)
	}
	order := newOrdering(all, r.Log)
	if f.when != nil {
		needs := dependenciesOf([]*expr.Program{f.when}, byName)
		for v := range namedThrough(needs) { // A key that is missing there would drop the row too.
			compile(v, language.ForConditions())
		}
		order.addAll(needs)
		f.beforeWhen = len(order.sorted)
	}
	order.addAll(dependencies{all: true})
	f.vars, f.isBroken = order.sorted, order.hasCircle
}

// namedThrough returns the variables that are named, directly or through others.
func namedThrough(needs dependencies) map[*variable]bool {
	found := map[*variable]bool{}
	for pending := slices.Clone(needs.named); len(pending) > 0; pending = pending[1:] {
		if v := pending[0]; !found[v] {
			found[v] = true
			pending = append(pending, v.needs.named...)
		}
	}
	return found
}

// ordering sorts variables, and logs the first circle among them.
type ordering struct {
	log       *report.Log
	all       []*variable // Each follows those that it names, and one that reads all comes as late as it can.
	sorted    []*variable
	isSorted  map[*variable]bool
	hasCircle bool
}

func newOrdering(all []*variable, log *report.Log) *ordering {
	o := &ordering{log: log, isSorted: map[*variable]bool{}}
	for _, v := range all {
		o.add(v, nil)
	}
	var early, late []*variable
	isLate := map[*variable]bool{}
	for _, v := range o.sorted {
		isLate[v] = v.needs.all || slices.ContainsFunc(v.needs.named, func(other *variable) bool { return isLate[other] })
		if isLate[v] {
			late = append(late, v)
		} else {
			early = append(early, v)
		}
	}
	return &ordering{log: log, all: append(early, late...), isSorted: map[*variable]bool{}, hasCircle: o.hasCircle}
}

// add is given the variables that are waiting for v, each of which reads the next.
func (o *ordering) add(v *variable, waiting []*variable) {
	isSorted, isSeen := o.isSorted[v]
	switch {
	case isSorted || o.hasCircle:
		return
	case isSeen:
		var names []string
		for _, member := range append(waiting[slices.Index(waiting, v):], v) {
			names = append(names, member.name)
		}
		o.hasCircle = true
		o.log.Errorf(diag.Expression, v.at, "the variables read one another in a circle: %s", data.Shorten(strings.Join(names, " → ")))
		return
	}
	o.isSorted[v] = false // To meet it again before it is true is to have found a circle.
	waiting = append(waiting, v)
	for _, needed := range v.needs.named {
		o.add(needed, waiting)
	}
	o.isSorted[v] = true
	o.sorted = append(o.sorted, v)
}

// addAll adds the variables that must be there before some expression runs.
func (o *ordering) addAll(needs dependencies) {
	named := namedThrough(needs)
	for v := range named {
		needs.all = needs.all || v.needs.all
	}
	for _, v := range o.all {
		if needs.all || named[v] {
			o.add(v, nil)
		}
	}
}

// addVars renders variables into the row's map of them. It returns false if it logged an error.
func addVars(ev *expr.Evaluator, row *Row, vars []*variable) bool {
	for _, v := range vars {
		before := ev.Log.Errors()
		value, isThere, reads := v.render(ev, row)
		if ev.Log.Errors() > before {
			return false
		}
		if !isThere {
			continue
		}
		value, err := data.CopyParam(value, ev.Budget.Limits.Depth)
		if !ev.Accept(err, v.at) {
			return false
		}
		row.Params[varsKey].(params.Map)[v.name] = value
		if row.From != nil {
			part := newRow(params.Map{varsKey: params.Map{v.name: value}}, sourceOf(v.at))
			part.Reads = reads
			row.From = append(row.From, part)
		}
	}
	return true
}

// render also returns what the variable has read, if the row is being explained.
func (v *variable) render(ev *expr.Evaluator, row *Row) (value any, isThere bool, reads []data.Read) {
	ev.See(row.Params, v.plan.Mutates)
	if row.From != nil {
		chargeForCopy(ev.Run, row.Params)
		ev.Watcher = expr.NewWatcher(ev.Row.Params)
		defer func() { ev.Watcher = nil }()
	}
	value, isThere = v.plan.OptionalValue(ev)
	return value, isThere, ev.Watcher.Take()
}
