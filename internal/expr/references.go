package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/appset/appset/internal/data"
)

// A Reference is a parameter that a program names.
type Reference struct {
	Name     string // This is dotted, and "" stands for the whole row.
	AsNumber bool   // It is only computed with, or written with its type.
	AsJSON   bool   // It is handed straight to a function that encodes it, such as toJson.
	OfItems  bool   // A loop reads its items. This is recorded only for a plugin's input.
}

// inputItem is the name of an item in a loop over a plugin's input.
const inputItem = pluginInput + ".*"

// References returns the parameters that a program names, in any branch. What a
// loop reads of its items cannot be known, so the list stands for that.
func (p *Program) References() []Reference { return findReferences(p.body).found }

// referencesOf returns those of one action, taking its dot for the row.
func referencesOf(a action) []Reference { return findReferences(block{&output{action: a}}).found }

func findReferences(body block) *referenceFinder {
	row := ""
	f := &referenceFinder{variables: map[variableOperand]*string{"$": &row}, entered: map[string]bool{}}
	f.block(body, &row)
	return f
}

// referenceFinder follows the dot and the variables through a program. It knows
// each by the dotted name of its value, which is nil unless that is a parameter.
type referenceFinder struct {
	found     []Reference
	variables map[variableOperand]*string
	asNumber  bool
	asJSON    bool
	entered   map[string]bool // These defined templates have been walked, by name and dot.

	hasDottedKey bool // A function looks up a key with a dot, which a name cannot tell from two keys.
}

// pipedName is the operand that the stage before has piped into a function.
type pipedName struct {
	operand
	name *string
}

func (f *referenceFinder) block(b block, dot *string) {
	outer := maps.Clone(f.variables)
	for _, statement := range b {
		switch n := statement.(type) {
		case *output:
			f.use(n.action, dot)
		case *declaration:
			f.use(n.pipeline, dot)
		case *templateCall:
			if n.dot != nil {
				f.template(n, f.use(n.dot, dot))
			}
		case *branch:
			inner := f.use(n.condition, dot)
			if !n.setsDot {
				inner = dot
			}
			f.block(n.then, inner)
			f.block(n.otherwise, dot)
		case *loop:
			f.loop(n, dot)
		}
	}
	f.variables = outer
}

func (f *referenceFinder) loop(l *loop, dot *string) {
	var item *string
	if over := f.use(l.over, dot); over != nil && *over == pluginInput {
		item = below(over, []string{"*"})
	}
	for i, name := range l.over.declares {
		f.variables[variableOperand(name)] = nil
		if i == len(l.over.declares)-1 {
			f.variables[variableOperand(name)] = item
		}
	}
	f.block(l.body, item)
	f.block(l.otherwise, dot)
}

func (f *referenceFinder) template(call *templateCall, dot *string) {
	const maxEntered = 100 // A template may call itself with an ever deeper dot.
	if dot == nil || f.entered[call.name+" "+*dot] || len(f.entered) >= maxEntered {
		return
	}
	f.entered[call.name+" "+*dot] = true
	outer := f.variables
	f.variables = map[variableOperand]*string{"$": dot}
	f.block(call.definitions[call.name], dot)
	f.variables = outer
}

// use records the parameter that a node stands for, if any, and returns its name.
func (f *referenceFinder) use(node any, dot *string) *string {
	name := f.nameOf(node, dot)
	switch {
	case name == nil:
	case strings.HasPrefix(*name, inputItem):
		f.found = append(f.found, Reference{Name: pluginInput, AsJSON: f.asJSON && *name == inputItem, OfItems: true})
	default:
		f.found = append(f.found, Reference{Name: *name, AsNumber: f.asNumber, AsJSON: f.asJSON})
	}
	return name
}

func (f *referenceFinder) nameOf(node any, dot *string) *string {
	switch n := node.(type) {
	case *placeholder:
		f.found = append(f.found, Reference{Name: n.name, AsNumber: n.ending != NoPipe})
	case pipedName:
		return n.name
	case dotOperand:
		return dot
	case variableOperand:
		return f.variables[n]
	case plain:
		return f.nameOf(n.operand, dot)
	case *selection:
		f.useAll(n.args, dot)
		return below(f.nameOf(n.from, dot), n.names)
	case *call:
		return f.call(n, dot)
	case *pipeline:
		return f.pipeline(n, dot)
	}
	return nil
}

func (f *referenceFinder) useAll(operands []operand, dot *string) {
	for _, operand := range operands {
		f.use(operand, dot)
	}
}

func (f *referenceFinder) pipeline(p *pipeline, dot *string) *string {
	outer := f.asNumber
	f.asNumber = outer || p.last().is(takesNumbers)
	name := f.nameOf(p.commands[0], dot)
	for _, command := range p.commands[1:] {
		if c, isCall := command.(*call); isCall {
			name = f.call(&call{function: c.function, args: append(slices.Clip(c.args), pipedName{name: name})}, dot)
		} else {
			f.use(pipedName{name: name}, dot)
			name = f.nameOf(command, dot)
		}
	}
	f.asNumber = outer
	for _, declared := range p.declares {
		f.variables[variableOperand(declared)] = name
	}
	return name
}

// call sees through the functions that look a path up, if its keys are constants.
func (f *referenceFinder) call(c *call, dot *string) *string {
	var container operand
	var keys, others []operand
	switch last := len(c.args) - 1; {
	case c.function == nil:
	case slices.Contains([]string{"index", "get", "hasKey"}, c.function.name) && last >= 1:
		container, keys = c.args[0], c.args[1:]
	case c.function.name == "dig" && last >= 2:
		container, keys, others = c.args[last], c.args[:last-1], c.args[last-1:last]
	}
	var path []string
	for _, key := range keys {
		if literal, ok := key.(*constant); ok {
			path = append(path, data.Text(literal.value))
			f.hasDottedKey = f.hasDottedKey || strings.Contains(path[len(path)-1], ".")
		}
	}
	if container == nil || len(path) < len(keys) {
		asJSON := f.asJSON
		f.asJSON = c.function.is(encodes)
		f.useAll(c.args, dot)
		f.asJSON = asJSON
		return nil
	}
	f.useAll(others, dot)
	return below(f.nameOf(container, dot), path)
}

func below(parent *string, path []string) *string {
	if parent == nil {
		return nil
	}
	name := strings.TrimPrefix(*parent+"."+strings.Join(path, "."), ".")
	return &name
}
