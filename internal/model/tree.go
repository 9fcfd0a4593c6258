package model

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/setup"
)

// This file alone knows what kinds of generator exist, which of them have
// children, and which children are rendered with another generator's row. The
// kinds are the fields of api.Generator.

// Generator is one node of a set's tree. An entry of the manifest that has
// several kinds gives a node for each.
type Generator struct {
	Kind     string       // It is "" if the entry has none.
	Index    int          // This is the entry's index in its list of generators.
	At       report.Place // This is the place of the kind's settings.
	Parent   *Generator   // It is nil for one of the set's own.
	Children []*Generator

	// Entry is the data of the whole entry, with any selector, and Written is the
	// part of it under Kind. Both are the set's data itself, not copies.
	Entry, Written map[string]any

	IsCustom           bool // The kind is the caller's own, or misspelt.
	IsLaterMatrixChild bool // It follows another generator in a matrix, so it is rendered with that one's row.
	HasOuterRows       bool // It, or a generator around it, is such a child.

	Parts // Only [New] fills these in.
}

// Tree returns the generators in the data of a set. It checks nothing, and takes
// whatever shape the data has, unless that is cyclic.
func Tree(set map[string]any, origin *api.Origin, options *setup.Options) []*Generator {
	return childrenOf(nil, objectAt(set, "spec"), report.Place{Origin: origin}.Key("spec"), options)
}

func childrenOf(parent *Generator, holder map[string]any, at report.Place, options *setup.Options) (children []*Generator) {
	for i, item := range listAt(holder, "generators") {
		entry := asObject(item)
		for _, kind := range kindsOf(entry) {
			g := &Generator{
				Kind: kind, Index: i, At: at.Key("generators").Index(i).Key(kind), Parent: parent,
				Entry: entry, Written: objectAt(entry, kind), IsCustom: schema.For[api.Generator]().Field(kind) == nil,
			}
			if parent != nil {
				g.IsLaterMatrixChild = isLaterMatrixChild(parent.Kind, i)
				g.HasOuterRows = g.IsLaterMatrixChild || parent.HasOuterRows
			}
			if hasChildren(kind) && options.Generators[kind] == nil {
				g.Children = childrenOf(g, g.Written, g.At, options)
			}
			children = append(children, g)
		}
	}
	return children
}

// Walk visits each of the generators, and after each one all that lie below it.
func Walk(generators []*Generator) iter.Seq[*Generator] {
	return func(yield func(*Generator) bool) {
		pending := slices.Clone(generators)
		slices.Reverse(pending)
		for len(pending) > 0 {
			g := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if !yield(g) {
				return
			}
			for _, child := range slices.Backward(g.Children) {
				pending = append(pending, child)
			}
		}
	}
}

// entryAt returns the place of the generator's entry in its list.
func (g *Generator) entryAt() report.Place {
	return report.Place{Origin: g.At.Origin, Path: g.At.Path.Parent()}
}

// Depth counts the matrices and merges around the generator.
func (g *Generator) Depth() int {
	if g.Parent == nil {
		return 0
	}
	return 1 + g.Parent.Depth()
}

// Poll returns how often a controller runs the generator, or 0 if it need not.
func (g *Generator) Poll() time.Duration {
	kind := schema.For[api.Generator]().Field(g.Kind)
	if seconds, isSet := g.Written["requeueAfterSeconds"].(int64); isSet && (kind == nil || kind.Poll > 0) {
		return time.Duration(min(max(seconds, 0), math.MaxInt64/int64(time.Second))) * time.Second
	}
	if kind == nil {
		return 0
	}
	return kind.Poll
}

// builtInKinds returns the kinds that Argo CD has, in the order in which those
// of one entry run.
func builtInKinds() (kinds []string) {
	for _, f := range schema.For[api.Generator]().Fields {
		if f.Type.Field("template") != nil { // The other fields, such as selector, stand beside a kind.
			kinds = append(kinds, f.Name)
		}
	}
	return kinds
}

// Kinds returns the built-in kinds that the data of an entry has, in the order that they run.
func Kinds(entry map[string]any) []string {
	return slices.DeleteFunc(builtInKinds(), func(kind string) bool { return entry[kind] == nil })
}

// kindsOf returns an entry's built-in kinds. If it has none, each other key is
// taken for a kind of the caller's, and failing that the one kind is "".
func kindsOf(entry map[string]any) []string {
	kinds := Kinds(entry)
	if len(kinds) == 0 {
		kinds = slices.DeleteFunc(data.Keys(entry), func(key string) bool { return schema.For[api.Generator]().Field(key) != nil })
	}
	if len(kinds) == 0 {
		return []string{""}
	}
	return kinds
}

func hasChildren(kind string) bool {
	return schema.For[api.Generator]().Child(kind).Field("generators") != nil
}

func isLaterMatrixChild(parentKind string, index int) bool {
	return parentKind == "matrix" && index > 0
}

// IsRendered reports whether a row is rendered into the value at a path of a set,
// so that an expression can stand there for a value of any type.
func IsRendered(steps []string) bool {
	if len(steps) < 2 || steps[0] != "spec" {
		return false
	}
	rest, hasOuterRows := steps[1:], false
	if rest[0] != "generators" {
		return rest[0] == "template" || rest[0] == "syncPolicy"
	}
	// Here rest is "generators", an index, a kind, and then a path in its settings.
	for len(rest) > 4 && hasChildren(rest[2]) && rest[3] == "generators" {
		index, _ := strconv.Atoi(rest[4])
		hasOuterRows = hasOuterRows || isLaterMatrixChild(rest[2], index)
		rest = rest[3:]
	}
	return len(rest) > 2 && rest[2] != "selector" && (hasOuterRows || len(rest) > 3 && rest[3] == "template")
}
