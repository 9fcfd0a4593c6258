package expr

import (
	"strings"

	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/params"
)

// This file tells what can be known of a program before there is a row.

// Known is what every row of a set has in common: which variables there are, and the
// values of some. The zero Known knows nothing.
type Known struct {
	Vars params.Map // These are the variables that are the same for every row.

	// Varying counts the other variables by [FirstName], since a name may have dots.
	Varying map[string]int
}

// FirstName returns what comes before the first dot of a dotted name.
func FirstName(name string) string {
	first, _, _ := strings.Cut(name, ".")
	return first
}

// Row returns a row with what is known. It is not empty, since Argo CD would then render nothing.
func (k Known) Row() Row {
	if k.Vars == nil {
		return Row{Params: params.Map{"": ""}}
	}
	return Row{Params: params.Map{"vars": k.Vars}}
}

// decides reports whether a parameter has the same value in every row, or is missing from all.
func (k Known) decides(parameter string) bool {
	name, isVariable := strings.CutPrefix(parameter, "vars.")
	return k.Vars != nil && isVariable && k.Varying[FirstName(name)] == 0
}

// IsConstant reports whether a program gives the same for every row. Go template syntax
// among placeholders counts as constant, since no parameter has such a name.
func (p *Program) IsConstant(known Known) bool {
	if p.Problems != nil || p.varies {
		return false
	}
	finder := findReferences(p.body)
	for _, ref := range finder.found {
		isKnown := known.decides(ref.Name) && !finder.hasDottedKey
		if !isKnown && (p.language.Mode == config.GoTemplate || !isGoSyntax(ref.Name)) {
			return false
		}
	}
	return true
}

// MayChangeRow reports whether a program may write to the row. A caller's function could.
func (p *Program) MayChangeRow() bool { return p.Mutates || p.varies && len(p.language.funcs) > 0 }

// Lead returns the fixed text that a program writes before its first action.
func (p *Program) Lead() string {
	if len(p.body) > 0 {
		if first, isLiteral := p.body[0].(*literal); isLiteral {
			return first.text
		}
	}
	return ""
}

// Outline returns the text that a program writes for every row, with filler in the place
// of each action or block whose text depends on the row.
func (p *Program) Outline(filler string) string {
	var out strings.Builder
	for _, statement := range p.body {
		switch s := statement.(type) {
		case *literal:
			out.WriteString(s.text)
		case *declaration:
		case *output:
			if tag, ok := s.action.(*placeholder); ok && isGoSyntax(tag.name) {
				out.WriteString(tag.written)
			} else {
				out.WriteString(filler)
			}
		default:
			out.WriteString(filler)
		}
	}
	return out.String()
}
