package expr

import (
	"fmt"
	"reflect"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/budget"
	"github.com/appset/appset/internal/cost"
	"github.com/appset/appset/internal/data"
)

// function is a template function, or a method of a value.
type function struct {
	name     string
	params   []parameter // The last stands for each further argument, if the function is variadic.
	variadic bool
	traits   traits
	pipe     Pipe
	since    string // This is the release of Argo CD that brought it, if a target may lack it.
	cost     cost.Model
	invoke   func(ev *Evaluator, args []any) any
}

type parameter struct {
	reflect.Type

	takesString bool // Most arguments are strings, so this is not left to reflection.
}

func newParameter(t reflect.Type) parameter {
	return parameter{t, t != dictionaryType && reflect.TypeFor[string]().AssignableTo(t)}
}

// traits are what the evaluator must know about a function.
type traits uint

const (
	addition        traits = 1 << iota // Argo CD lacks it.
	acceptsMissing                     // A key that is handed straight to it may be missing, even under missingkey=error.
	guardsCondition                    // The same holds, but only in a when.
	testsForMissing                    // A missing key is an ordinary argument, and gets no warning.
	mutates                            // It can change its argument.
	makesText                          // It prints its arguments, whole numbers in digits.
	takesNumbers                       // It uses a number as a number, so that its spelling does not matter.
	writesYAML                         // A stringTemplate inserts its result as it is.
	encodes                            // It writes its argument as JSON or YAML.
	volatile                           // Its result changes from run to run.
	defaultsToNow                      // It is volatile unless it is given a time.
	shortCircuits                      // It is "and" or "or".
	slow                               // It may take seconds, and cannot be interrupted.
	needsPattern                       // It fails unless its first argument is a regular expression.
)

func (f *function) is(t traits) bool { return f != nil && f.traits&t != 0 }

func (f *function) param(i int) *parameter { return &f.params[min(i, len(f.params)-1)] }

func (f *function) fixedParams() int {
	if f.variadic {
		return len(f.params) - 1
	}
	return len(f.params)
}

func (f *function) arity() string {
	if f.variadic {
		return fmt.Sprintf("%d or more arguments", f.fixedParams())
	}
	return fmt.Sprintf("%d argument(s)", f.fixedParams())
}

var (
	evaluatorType = reflect.TypeFor[*Evaluator]()
	errorType     = reflect.TypeFor[error]()
)

// newFunction wraps a Go function, which may take the *Evaluator first.
func newFunction(name string, implementation any, model cost.Model, traits traits) *function {
	goType := reflect.TypeOf(implementation)
	f := &function{name: name, variadic: goType.IsVariadic(), traits: traits, cost: model}
	for i := range goType.NumIn() {
		if param := goType.In(i); f.variadic && i == goType.NumIn()-1 {
			f.params = append(f.params, newParameter(param.Elem()))
		} else if param != evaluatorType {
			f.params = append(f.params, newParameter(param))
		}
	}
	f.invoke = direct(implementation)
	if f.invoke == nil {
		f.invoke = f.reflective(reflect.ValueOf(implementation))
	}
	return f
}

// newMethod wraps a method of a time or a version, the only values that have any.
func newMethod(name string, receiver any, method reflect.Value) *function {
	f := newFunction(name, method.Interface(), cost.Method(fmt.Sprint(receiver)), 0)
	if !hasOneResult(method.Type()) {
		f.invoke = func(ev *Evaluator, _ []any) any { panic(ev.errorf("a template cannot call the method %s", name)) }
	}
	return f
}

func hasOneResult(t reflect.Type) bool {
	return t.NumOut() == 1 || t.NumOut() == 2 && t.Out(1) == errorType
}

// direct calls the functions of common signatures without reflection.
func direct(implementation any) func(*Evaluator, []any) any {
	switch f := implementation.(type) {
	case func(string) string:
		return func(_ *Evaluator, a []any) any { return f(a[0].(string)) }
	case func(string, string) string:
		return func(_ *Evaluator, a []any) any { return f(a[0].(string), a[1].(string)) }
	case func(string, string) bool:
		return func(_ *Evaluator, a []any) any { return f(a[0].(string), a[1].(string)) }
	case func(string, string, string) string:
		return func(_ *Evaluator, a []any) any { return f(a[0].(string), a[1].(string), a[2].(string)) }
	case func(int, string) string:
		return func(_ *Evaluator, a []any) any { return f(a[0].(int), a[1].(string)) }
	case func(any) string:
		return func(_ *Evaluator, a []any) any { return f(a[0]) }
	case func(any) any:
		return func(_ *Evaluator, a []any) any { return f(a[0]) }
	case func(...any) string:
		return func(_ *Evaluator, a []any) any { return f(a...) }
	case func(*Evaluator, ...any) string:
		return func(ev *Evaluator, a []any) any { return f(ev, a...) }
	case func(*Evaluator, string, ...any) string:
		return func(ev *Evaluator, a []any) any { return f(ev, a[0].(string), a[1:]...) }
	case func(any, ...any) any:
		return func(_ *Evaluator, a []any) any { return f(a[0], a[1:]...) }
	case func(*Evaluator, any, any) bool:
		return func(ev *Evaluator, a []any) any { return f(ev, a[0], a[1]) }
	case func(*Evaluator, any, ...any) bool:
		return func(ev *Evaluator, a []any) any { return f(ev, a[0], a[1:]...) }
	case func(*Evaluator, any, ...any) any:
		return func(ev *Evaluator, a []any) any { return f(ev, a[0], a[1:]...) }
	}
	return nil
}

func (f *function) reflective(implementation reflect.Value) func(*Evaluator, []any) any {
	takesState := implementation.Type().NumIn() > len(f.params)
	return func(ev *Evaluator, args []any) any {
		ev.Meter.Step(4)
		in := make([]reflect.Value, 0, len(args)+1)
		if takesState {
			in = append(in, reflect.ValueOf(ev))
		}
		for i, arg := range args {
			if arg == nil {
				in = append(in, reflect.Zero(f.param(i).Type))
			} else {
				in = append(in, reflect.ValueOf(arg))
			}
		}
		var out []reflect.Value
		if f.is(slow) {
			out = abandonable(ev.Budget, implementation, in)
		} else {
			out = implementation.Call(in)
		}
		if len(out) == 2 && !out[1].IsNil() {
			err := out[1].Interface().(error)
			ev.Log.Errorf(diag.Expression, ev.place(), "%s: %s", f.name, data.Shorten(err.Error())).Cause = err
			panic(failure{})
		}
		return out[0].Interface()
	}
}

// abandonable makes a call, but does not wait for it once the run's context has ended.
func abandonable(run *budget.Run, implementation reflect.Value, in []reflect.Value) []reflect.Value {
	var out []reflect.Value
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		out = implementation.Call(in)
	}()
	for {
		select {
		case cause := <-done:
			if cause != nil {
				panic(cause)
			}
			return out
		case <-run.Context.Done():
			run.Charge(0, 0) // stops the run
		}
	}
}
