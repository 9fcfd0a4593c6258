package check

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// An action is a pair of braces in a chart's template.
type action struct {
	text         string
	line, column int
}

// checkEvaluatedByHelm finds, in a chart's template of a set, the expressions that are meant for
// the set. Helm evaluates them first, and has no value for them.
func (c *Checker) checkEvaluatedByHelm(n *inventory.Node) {
	if n.Build == nil || !slices.ContainsFunc(n.Build.Sources, func(s source.Prepared) bool { return s.Tool == source.Helm }) || !n.Build.DeclaresSet() {
		return
	}
	for _, in := range n.Build.Inputs {
		if in.Role != source.Template || !strings.Contains(in.File, "templates/") {
			continue
		}
		actions, isKnown := c.charts.actions[idOf(in)]
		if !isKnown && bytes.Contains(in.Content(), []byte("ApplicationSet")) {
			actions = actionsWithNoValue(outline.Text(in.Content()))
		}
		c.charts.actions[idOf(in)] = actions
		if n.Gap != nil && n.Gap.Position.File == in.File {
			actions = slices.Concat(actions, refusedPlaceholders(outline.Text(in.Content()), n.Gap.Position.Line))
		}
		for _, a := range actions {
			c.inFile(n, diag.EvaluatedByHelm, diag.Position{File: in.File, Line: a.line, Column: a.column}, "Helm evaluates %s before the set can, and has no value for it", a.text).
				hint = "escape it with backquotes: {{`" + a.text + "`}}"
		}
	}
}

// placeholderOrEscape matches a placeholder such as {{path.basename}}, and captures its name. It also
// matches Helm's strings and comments, so that the placeholders in those are passed over.
var placeholderOrEscape = regexp.MustCompile("`[^`]*`" + `|\{\{[-\w ]*"[^"\n]*"|\{\{[- ]*/\*(?s:.*?)\*/|\{\{ *([a-z][-\w./\[\]]*) *\}\}`)

// helmWords are those that make an action of Helm's on their own.
var helmWords = []string{"break", "continue", "dict", "else", "end", "false", "list", "now", "true", "uuidv4"}

// refusedPlaceholders returns the placeholders in a set's template, if Helm has failed at the line
// of one. Helm takes them for functions. They need not parse, so they are found by their look.
func refusedPlaceholders(text string, failedLine int) (actions []action) {
	for _, match := range placeholderOrEscape.FindAllStringSubmatchIndex(text, -1) {
		if match[2] >= 0 && !slices.Contains(helmWords, text[match[2]:match[3]]) {
			before := text[:match[0]]
			actions = append(actions, action{data.Shorten(text[match[0]:match[1]]), strings.Count(before, "\n") + 1, len(before) - strings.LastIndexByte(before, '\n')})
		}
	}
	if !outline.DeclaresSet(text) || !slices.ContainsFunc(actions, func(a action) bool { return a.line == failedLine }) {
		return nil
	}
	return actions
}

// helmObjects are all that a chart's template has at its top.
var helmObjects = []string{"Capabilities", "Chart", "Files", "Release", "Subcharts", "Template", "Values"}

// actionsWithNoValue returns the actions of a set's template that print a field which Helm lacks.
// Inside range and with, the dot is a value that may have any field.
func actionsWithNoValue(text string) (actions []action) {
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", map[string]*parse.Tree{}); err != nil || !outline.DeclaresSet(text) {
		return nil
	}
	var walk func(*parse.ListNode)
	walk = func(list *parse.ListNode) {
		if list == nil {
			return
		}
		for _, node := range list.Nodes {
			switch node := node.(type) {
			case *parse.IfNode:
				walk(node.List)
				walk(node.ElseList)
			case *parse.ActionNode:
				before := text[strings.LastIndexByte(text[:node.Pos], '\n')+1 : node.Pos]
				if printsUnknownField(node.Pipe) && !strings.HasPrefix(strings.TrimSpace(before), "#") {
					actions = append(actions, action{data.Shorten("{{ " + node.Pipe.String() + " }}"), node.Line, strings.LastIndex(before, "{{") + 1})
				}
			}
		}
	}
	walk(tree.Root)
	return actions
}

func printsUnknownField(pipe *parse.PipeNode) (isUnknown bool) {
	for _, command := range pipe.Cmds {
		for _, argument := range command.Args {
			if field, ok := argument.(*parse.FieldNode); ok {
				if slices.Contains(helmObjects, field.Ident[0]) {
					return false
				}
				// A name with a capital is a typo for one of Helm's objects, and no parameter of a generator.
				isUnknown = isUnknown || field.Ident[0][0] >= 'a'
			}
		}
	}
	return isUnknown && len(pipe.Decl) == 0
}
