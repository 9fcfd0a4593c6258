package treeview

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// label returns one line about a node.
func (n *Node) label() string {
	var text string
	switch kind := inventory.Kind(n.Kind); {
	case n.isResource:
		return source.ID{Kind: n.Kind, Namespace: n.Namespace, Name: n.Name}.String()
	case n.Name == "" || kind == inventory.KindRoot:
		return n.File
	case kind == inventory.KindSet:
		text = "set " + n.Name
	case n.Destination == "":
		text = n.Name
	default:
		text = n.Name + "  " + strings.Join(n.Sources, " + ") + " -> " + n.Destination
	}
	if n.Repeats {
		text += "  (as above)"
	}
	return text
}

// folded returns a node's children, with each long run of alike Applications cut short.
// The number beside a child says how many more it stands for.
func (n *Node) folded() (children []*Node, more map[*Node]int) {
	const shortestRun, shown = 8, 3
	more = map[*Node]int{}
	for rest := n.Children; len(rest) > 0; {
		run := 1
		for run < len(rest) && isAlike(rest[0], rest[run]) {
			run++
		}
		if run < shortestRun {
			children = append(children, rest[:run]...)
		} else {
			children = append(children, rest[:shown]...)
			more[rest[shown-1]] = run - shown
		}
		rest = rest[run:]
	}
	return children, more
}

// isAlike reports whether one Application may stand for another in a folded run. Both
// must be generated, which is to have no file, and have nothing below them. A broken one
// is never folded, since the reader has to see each of those.
func isAlike(a, b *Node) bool {
	if a.isResource || a.File != "" || b.File != "" || len(a.Children) > 0 || len(b.Children) > 0 {
		return false
	}
	if a.Gap == nil || b.Gap == nil {
		return a.Gap == b.Gap
	}
	return a.Gap.Reason == b.Gap.Reason && a.Gap.Cure == b.Gap.Cure && !a.Gap.Reason.IsBroken()
}

func (n *Node) moreLike(count int) string {
	if n.Gap != nil {
		return fmt.Sprintf("... and %d more, each with such a gap", count)
	}
	return fmt.Sprintf("... and %d more", count)
}

// WriteText writes the tree for people, and ends with a count.
func (t *Tree) WriteText(out *bufio.Writer) error {
	for _, in := range t.Installations {
		if in.Name != "" {
			fmt.Fprintf(out, "Installation %s\n\n", console.Line(in.Name))
		}
		for _, root := range in.Roots {
			fmt.Fprintln(out, console.Line(root.label()))
			root.writeBelow(out, "")
			fmt.Fprintln(out)
		}
	}
	if len(t.NotDeployed) > 0 {
		fmt.Fprintln(out, "Not deployed, since the kustomization beside each does not list it, or a parent excludes it:")
		for _, file := range t.NotDeployed {
			fmt.Fprintln(out, "  "+console.Line(file))
		}
		fmt.Fprintln(out)
	}
	counts := []string{console.Count(t.Sets, "ApplicationSet"), console.Count(t.Applications, "Application")}
	if t.Resources > 0 {
		counts = append(counts, console.Count(t.Resources, "resource"))
	}
	_, err := fmt.Fprintln(out, strings.Join(append(counts, console.Count(t.Gaps, "gap")), ", "))
	return err
}

func (n *Node) writeBelow(out *bufio.Writer, indent string) {
	children, more := n.folded()
	if n.Gap != nil {
		text := strings.Join(strings.Fields(n.Gap.Message), " ")
		if n.Gap.Cure != "" {
			text += "; " + n.Gap.Cure
		}
		bar := "  "
		if len(children) > 0 {
			bar = "│ "
		}
		fmt.Fprintln(out, indent+bar+"? "+console.Line(text))
	}
	for i, child := range children {
		isLast := i == len(children)-1
		branch, below := treeLines(isLast && more[child] == 0)
		text := child.label()
		if child.File != "" && child.Name != "" && (child.File != n.File || n.isBuilt) && !child.Repeats {
			text += "  (" + child.File + ")"
		}
		if child.Installation != "" {
			text += "  in the Argo CD of " + child.Installation
		}
		fmt.Fprintln(out, indent+branch+console.Line(text))
		child.writeBelow(out, indent+below)
		if count := more[child]; count > 0 {
			branch, _ = treeLines(isLast)
			fmt.Fprintln(out, indent+branch+child.moreLike(count))
		}
	}
}

// treeLines returns what is drawn before a child, and before each line below it.
func treeLines(isLast bool) (branch, below string) {
	if isLast {
		return "└── ", "    "
	}
	return "├── ", "│   "
}
