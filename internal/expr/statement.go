package expr

import (
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/appset/appset/internal/cost"
	"github.com/appset/appset/internal/data"
)

// A statement writes text, or directs those that do.
type statement interface {
	exec(ev *Evaluator, dot any) flow
}

// flow says how to go on after a statement. Break and continue are statements
// that give themselves.
type flow int

const (
	proceed flow = iota
	breakLoop
	continueLoop
)

func (f flow) exec(*Evaluator, any) flow { return f }

type block []statement

func (b block) exec(ev *Evaluator, dot any) flow {
	ev.Meter.Step(int64(len(b) + 1))
	for _, statement := range b {
		if f := statement.exec(ev, dot); f != proceed {
			return f
		}
	}
	return proceed
}

// isBlank reports whether a block has nothing but white space.
func (b block) isBlank() bool {
	for _, statement := range b {
		if l, ok := statement.(*literal); !ok || strings.TrimSpace(l.text) != "" {
			return false
		}
	}
	return true
}

type literal struct {
	text   string
	offset int
}

func (l *literal) exec(ev *Evaluator, _ any) flow {
	if ev.recording != notRecording {
		addMark(ev, Mark{Start: len(ev.out), End: len(ev.out) + len(l.text), Offset: l.offset})
	}
	ev.Meter.Alloc(int64(len(l.text)))
	ev.out = append(ev.out, l.text...)
	return proceed
}

type output struct {
	action     action
	writesYAML bool
}

func (o *output) exec(ev *Evaluator, dot any) flow {
	watched := ev.Watcher.enter()
	v, start := valueOf(ev, o.action, dot), len(ev.out)
	if ev.recording != recordingValues || o.writesYAML {
		text := ev.TextOf(v)
		ev.out = append(ev.out, text...)
	} else if v.IsContainer() && ev.program.Mutates {
		if snapshot, ok := ev.DataOf(v); ok { // a later set must not reach back
			v.raw = snapshot
		}
	}
	if ev.recording != notRecording {
		addMark(ev, Mark{Start: start, End: len(ev.out), Offset: v.offset, IsAction: true, WritesYAML: o.writesYAML, Value: v})
	}
	ev.Watcher.leave(watched)
	return proceed
}

type declaration struct{ pipeline *pipeline }

func (d *declaration) exec(ev *Evaluator, dot any) flow {
	watched := ev.Watcher.enter()
	d.pipeline.eval(ev, dot)
	ev.Watcher.leave(watched)
	return proceed
}

// branch is an if, or a with.
type branch struct {
	condition       *pipeline
	then, otherwise block
	setsDot         bool
}

func (b *branch) exec(ev *Evaluator, dot any) flow {
	vars, watched, taken := len(ev.vars), ev.Watcher.enter(), b.otherwise
	if value := evalCondition(ev, b.condition, dot); isTrue(value) {
		taken = b.then
		if b.setsDot {
			dot = value
		}
	}
	f := taken.exec(ev, dot)
	ev.Watcher.leave(watched)
	ev.vars = ev.vars[:vars]
	return f
}

// evalCondition evaluates a condition, in which a missing key deserves no warning.
func evalCondition(ev *Evaluator, p *pipeline, dot any) any {
	ev.inCondition = true
	value := p.eval(ev, dot)
	ev.inCondition = false
	return value
}

func isTrue(value any) bool {
	switch v := value.(type) {
	case bool:
		return v
	case *absent:
		return false
	}
	truth, _ := template.IsTrue(value)
	return truth
}

// loop is a range.
type loop struct {
	over            *pipeline
	body, otherwise block
}

func (l *loop) exec(ev *Evaluator, dot any) (f flow) {
	vars, watched := len(ev.vars), ev.Watcher.enter()
	collection := evalCondition(ev, l.over, dot)
	ev.at(l.over.start)
	if l.repeat(ev, collection) == 0 && l.otherwise.exec(ev, dot) == continueLoop {
		f = continueLoop // an outer loop's; a break here ends only this one, as in text/template
	}
	ev.Watcher.leave(watched)
	ev.vars = ev.vars[:vars]
	return f
}

// repeat runs the body for each item, and returns 0 if there is none.
func (l *loop) repeat(ev *Evaluator, collection any) int64 {
	switch c := collection.(type) {
	case *absent:
		return 0
	case []any:
		for i := 0; i < len(c) && l.once(ev, i, c[i]); {
			i++
		}
		return int64(len(c))
	case map[string]any:
		return repeatOverMap(ev, l, c)
	case map[string]string:
		return repeatOverMap(ev, l, c)
	}
	switch v := reflect.ValueOf(collection); {
	case v.Kind() == reflect.Slice:
		for i := 0; i < v.Len() && l.once(ev, i, v.Index(i).Interface()); {
			i++
		}
		return int64(v.Len())
	case (v.CanInt() || v.CanUint()) && len(l.over.declares) < 2:
		var count int64
		for n := range v.Seq() {
			count++
			if !l.once(ev, nil, n.Interface()) {
				break
			}
		}
		return count
	}
	panic(ev.errorf("range cannot go over %s", describeTyped(collection)))
}

func repeatOverMap[V any](ev *Evaluator, l *loop, m map[string]V) int64 {
	type pair struct {
		key   string
		value V
	}
	keyBytes, pairs := 0, make([]pair, 0, 8) // These are taken first, since the body may change the map.
	for key, value := range m {
		keyBytes, pairs = keyBytes+len(key), append(pairs, pair{key, value})
	}
	cost.Charge(&ev.Meter, cost.Sorting(int64(len(pairs)), int64(keyBytes)))
	slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	for _, p := range pairs {
		if !l.once(ev, p.key, p.value) {
			break
		}
	}
	return int64(len(pairs))
}

// once runs the body for one item and reports whether to go on.
func (l *loop) once(ev *Evaluator, key, item any) bool {
	ev.Meter.Step(1)
	if names := l.over.declares; len(names) > 0 {
		if len(names) > 1 {
			ev.variable(names[0]).value = key
		}
		ev.variable(names[len(names)-1]).value = item
	}
	vars := len(ev.vars)
	f := l.body.exec(ev, item)
	ev.vars = ev.vars[:vars]
	return f != breakLoop
}

type templateCall struct {
	name        string
	dot         *pipeline
	offset      int
	definitions map[string]block
}

// body returns the definition that is called, and fails if there is none.
func (t *templateCall) body(ev *Evaluator) block {
	ev.at(t.offset)
	ev.Meter.Step(int64(len(t.name) / cost.BytesPerScanStep))
	body, defined := t.definitions[t.name]
	if callers, ok := ev.program.templates[t.name]; ok && body.isBlank() {
		// A text of tpl sees the calling string's definitions, and a blank one does not replace them.
		body, defined = callers, true
	}
	if !defined {
		panic(ev.errorf("no template %s is defined in this string", data.Describe(t.name)))
	}
	return body
}

func (t *templateCall) exec(ev *Evaluator, dot any) flow {
	body := t.body(ev)
	var inner any = pipedNull
	if t.dot != nil {
		inner = t.dot.eval(ev, dot)
	}
	callTemplate(ev, body, inner)
	return proceed
}

// callTemplate runs a body with variables of its own.
func callTemplate(ev *Evaluator, body block, dot any) {
	ev.depth++
	ev.Meter.Enter(ev.depth)
	outer := ev.firstVar
	ev.firstVar, ev.vars = len(ev.vars), append(ev.vars, variable{name: "$", value: dot})
	body.exec(ev, dot)
	ev.firstVar, ev.vars = outer, ev.vars[:ev.firstVar]
	ev.depth--
}
