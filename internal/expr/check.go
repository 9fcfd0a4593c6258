package expr

import (
	"reflect"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/data"
)

// This file finds the errors that a program has for every row. It looks only at what
// is sure to run, so at no branch, and at no later argument of "and" or "or".

// Check logs what makes a program fail for every row.
func (ev *Evaluator) Check(p *Program, known Known) {
	if !p.IsConstant(known) || p.language.Mode != config.GoTemplate {
		ev.CheckCalls(p, known)
		return
	}
	ev.Begin(known.Row())
	ev.TypedText(p)
}

// CheckCalls is like [Evaluator.Check], but never runs the whole program. It finds a
// wrong call of a function or a template, and a variable that cannot be read.
func (ev *Evaluator) CheckCalls(p *Program, known Known) {
	ev.Begin(known.Row())
	var ok bool
	defer ev.finish(&ok)
	if !ev.start(&frame{program: p}) {
		return
	}
	for _, statement := range p.body {
		checkNode(ev, statement, known, false)
	}
}

// CheckCondition is [Evaluator.Check] for a when, which must also be able to give true or false.
func (ev *Evaluator) CheckCondition(p *Program, known Known) {
	if p.IsConstant(known) {
		ev.Begin(known.Row())
		ev.Condition(p)
		return
	}
	ev.CheckCalls(p, known)
	const truths = "true false"
	for word := range strings.FieldsSeq(p.Outline(" ")) {
		if p.Problems == nil && !strings.Contains(truths, word) {
			ev.Log.Errorf(diag.WrongType, p.Place, "when must give true or false, but always writes %s", data.Describe(word)).Hint = hintForTruth
			return
		}
	}
}

func checkNode(ev *Evaluator, node any, known Known, isPiped bool) {
	switch n := node.(type) {
	case *output:
		checkNode(ev, n.action, known, false)
	case *declaration:
		checkNode(ev, n.pipeline, known, false)
	case *branch:
		checkNode(ev, n.condition, known, false)
	case *loop:
		checkNode(ev, n.over, known, false)
	case *templateCall:
		n.body(ev)
		if n.dot != nil {
			checkNode(ev, n.dot, known, false)
		}
	case *pipeline:
		for i, command := range n.commands {
			checkNode(ev, command, known, i > 0)
		}
	case plain:
		checkNode(ev, n.operand, known, false)
	case *call:
		n.countArguments(ev, isPiped)
		for i := 0; i < len(n.args) && (i == 0 || !n.function.is(shortCircuits)); i++ {
			checkNode(ev, n.args[i], known, false)
		}
		checkPattern(ev, n)
	case *selection:
		if n.from == (dotOperand{}) && len(n.args) == 0 && !isPiped && known.decides(strings.Join(n.names, ".")) {
			n.eval(ev, ev.Row.Params)
		}
	case *placeholder:
		if known.decides(n.name) {
			valueOf(ev, n, nil)
		}
	}
}

// checkPattern tries a constant regular expression, with zeros for the other arguments.
func checkPattern(ev *Evaluator, c *call) {
	if !c.function.is(needsPattern) {
		return
	}
	pattern, isConstant := c.args[0].(*constant) // Each such function has more arguments, so this one is not piped.
	if !isConstant {
		return
	}
	ev.at(c.offset)
	args := []any{pattern.eval(ev, nil)}
	for _, param := range c.function.params[1:] {
		args = append(args, reflect.Zero(param.Type).Interface())
	}
	c.function.apply(ev, args)
}
