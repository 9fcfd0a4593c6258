// Package outline lists the resources of a YAML file by kind and name. It also
// does so for a file that does not parse, as far as its text shows them.
package outline

import (
	"cmp"
	"iter"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/internal/yamlread"
)

// A Resource is a document of a file, or an item of a List.
type Resource struct {
	APIVersion, Kind, Name, Namespace string

	// Node is nil if the document does not parse. Text is then set.
	Node *yaml.Node
	Text string

	Line, Column int
}

// Is reports whether r is of one of Argo CD's kinds.
func (r Resource) Is(kind string) bool {
	return r.Kind == kind && strings.HasPrefix(r.APIVersion, "argoproj.io/")
}

// IsMisspeltApplication reports whether r has the group and the spec of an Application, and another kind.
func (r Resource) IsMisspeltApplication() bool {
	return r.Kind != api.ApplicationKind && r.Is(r.Kind) && At(r.Node, "spec", "destination") != nil && At(r.Node, "spec", "project") != nil
}

// Text decodes a file by its byte-order mark, as the library does. Bytes that do
// not decode are left for the library to report.
func Text(content []byte) string { return string(userfile.UTF8(content)) }

var limits = config.Limits{}.OrDefault()

// Of returns the resources of a text, in order.
func Of(text string) (resources []Resource) {
	if documents, err := yamlread.Documents(text, limits); err == nil {
		return appendNodes(nil, documents)
	}
	for line, document := range Split(text) {
		nodes, err := yamlread.Documents(document, limits)
		if err != nil {
			resources = append(resources, guess(document, line))
		}
		shift(nodes, line-1)
		resources = appendNodes(resources, nodes)
	}
	return resources
}

func shift(nodes []*yaml.Node, lines int) {
	for _, node := range nodes {
		node.Line += lines
		shift(node.Content, lines)
	}
}

func appendNodes(resources []Resource, nodes []*yaml.Node) []Resource {
	for _, node := range nodes {
		items := At(node, "items")
		switch {
		case node.Kind == yaml.SequenceNode:
			resources = appendNodes(resources, node.Content)
		case items != nil && items.Kind == yaml.SequenceNode && strings.HasSuffix(TextAt(node, "kind"), "List") && items.Anchor == "":
			resources = appendNodes(resources, items.Content)
		case node.ShortTag() != "!!null":
			resources = append(resources, Resource{
				APIVersion: TextAt(node, "apiVersion"), Kind: TextAt(node, "kind"),
				Name: TextAt(node, "metadata", "name"), Namespace: TextAt(node, "metadata", "namespace"),
				Node: node, Line: node.Line, Column: node.Column,
			})
		}
	}
	return resources
}

// At returns the value at a path of keys and indexes, or nil.
func At(node *yaml.Node, path ...string) *yaml.Node {
	if node == nil {
		return nil
	}
	if _, value, found := yamlread.Find(node, path); found {
		return value
	}
	return nil
}

// TextAt returns the scalar at a path, or "".
func TextAt(node *yaml.Node, path ...string) string {
	return cmp.Or(At(node, path...), &yaml.Node{}).Value
}

// Split yields the text of each document, and the number of its first line.
func Split(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, startLine, offset, number := 0, 1, 0, 1
		for line := range strings.Lines(text) {
			rest, isMarker := strings.CutPrefix(line, "---")
			if isMarker && offset > start && (rest == "" || strings.ContainsRune(" \t\r\n", rune(rest[0]))) {
				if !yield(startLine, text[start:offset]) {
					return
				}
				start, startLine = offset, number
			}
			offset, number = offset+len(line), number+1
		}
		yield(startLine, text[start:])
	}
}

var (
	metadataBlock = regexp.MustCompile(`(?m)^metadata:[ \t]*(\{.*|.*(?:\n(?:[ \t#].*)?\r?$)*)`)
	firstIndent   = regexp.MustCompile(`\n([ \t]+)[^#\s]`)
)

// guess reads the top-level keys of a document that does not parse.
func guess(text string, line int) Resource {
	r := Resource{Text: text, Line: line, APIVersion: plainValue(text, "", "apiVersion"), Kind: plainValue(text, "", "kind")}
	block := metadataBlock.FindStringSubmatch(text)
	if block == nil {
		return r
	}
	var flow struct{ Name, Namespace string }
	if strings.HasPrefix(block[1], "{") && yaml.Unmarshal([]byte(block[1]), &flow) == nil {
		r.Name, r.Namespace = flow.Name, flow.Namespace
	} else if indent := firstIndent.FindStringSubmatch(block[1]); indent != nil {
		r.Name, r.Namespace = plainValue(block[1], indent[1], "name"), plainValue(block[1], indent[1], "namespace")
	}
	return r
}

// plainValue returns the value on the first line that sets a key at the given
// indentation, unless that value is an expression.
func plainValue(text, indent, key string) string {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, indent+key+":"); ok {
			var value string
			if yaml.Unmarshal([]byte(rest), &value) != nil || strings.Contains(value, "{{") {
				return ""
			}
			return value
		}
	}
	return ""
}

// Position returns the place of a field in the named file, or else of the nearest one above it.
func (r Resource) Position(file string, path ...string) diag.Position {
	if r.Node == nil {
		return diag.Position{File: file, Line: r.Line, Column: r.Column}
	}
	_, node, _ := yamlread.Find(r.Node, path)
	return diag.Position{File: file, Line: node.Line, Column: node.Column}
}
