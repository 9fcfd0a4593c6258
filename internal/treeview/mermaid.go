package treeview

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/appset/appset/internal/console"
)

// WriteMermaid writes the tree as a flowchart.
func (t *Tree) WriteMermaid(out *bufio.Writer) error {
	count := 0
	box := func(text, class, parent string) (id string) {
		count++
		id = fmt.Sprint("n", count)
		fmt.Fprintf(out, "  %s[\"%s\"]%s\n", id, asMermaidText(text), class)
		if parent != "" {
			fmt.Fprintf(out, "  %s --> %s\n", parent, id)
		}
		return id
	}
	var write func(n *Node, parent string)
	write = func(n *Node, parent string) {
		id := box(n.label(), "", parent)
		if n.Gap != nil {
			box(strings.TrimSuffix(n.Gap.Message+"; "+n.Gap.Cure, "; "), ":::gap", id)
		}
		children, more := n.folded()
		for _, child := range children {
			write(child, id)
			if more[child] > 0 {
				box(child.moreLike(more[child]), "", id)
			}
		}
	}
	fmt.Fprintln(out, "flowchart LR")
	for _, in := range t.Installations {
		parent := ""
		if in.Name != "" {
			parent = box("Installation "+in.Name, "", "")
		}
		for _, root := range in.Roots {
			write(root, parent)
		}
	}
	_, err := fmt.Fprintln(out, "  classDef gap stroke-dasharray: 4 4")
	return err
}

// asMermaidText writes each character that Mermaid, Markdown or HTML could act on as a
// numeric entity, such as #60; for <.
func asMermaidText(text string) string {
	var b strings.Builder
	for _, r := range console.Line(text) {
		if strings.ContainsRune("\"#&<>`*_%\\[]{}|$", r) {
			fmt.Fprintf(&b, "#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
