package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// A finding is one mistake of one Application. Its message has no line number, so that
// it is equal in two revisions.
type finding struct {
	code                 diag.Code
	field, message, hint string
	// position is a function, since it is slow and few findings need it.
	position func() diag.Position
	// cause is equal for the findings that make one notice.
	cause cause
	// unless, if not nil, withdraws the finding once all nodes have been visited.
	unless func(*unseen) bool

	installation *inventory.Installation
	application  string // its namespace and name
	row          string
}

// A cause groups findings, so that one mistake in many Applications gives one notice.
type cause struct {
	// owner is the set or the plain Application, if the cause is confined to one.
	owner *inventory.Node
	text  string
}

// add records a finding about a node, which the caller may go on to fill in. By default,
// one cause is the same message in any Application.
func (c *Checker) add(n *inventory.Node, code diag.Code, format string, args ...any) *finding {
	const findingSize = 256
	message := gitrepo.Redact(fmt.Sprintf(format, args...))
	f := finding{code: code, message: message, cause: cause{text: message}, installation: n.Installation}
	if n.Application != nil {
		f.application = n.Namespace + "/" + n.Name
		f.row = cmp.Or(n.Row, n.String()+" in "+n.File)
	}
	c.found = append(c.found, f)
	c.bytes += int64(findingSize + len(f.message) + len(f.application) + len(f.row))
	return &c.found[len(c.found)-1]
}

// atField records a finding about a field of an Application. In a set, one cause is the same
// fault of that field, whatever values the rows give it.
func (c *Checker) atField(n *inventory.Node, code diag.Code, field, format string, args ...any) *finding {
	f := c.add(n, code, format, args...)
	f.field = field
	place := n.Place
	f.position = func() diag.Position { return place.Position(fielddiff.Steps(field)...) }
	if n.IsGenerated() {
		f.field = "spec.template." + field
		f.cause = cause{owner: n.Parent, text: field + format}
	}
	return f
}

// inFile records a finding about a file that an Application reads.
func (c *Checker) inFile(n *inventory.Node, code diag.Code, at diag.Position, format string, args ...any) *finding {
	f := c.add(n, code, format, args...)
	f.position = func() diag.Position { return at }
	f.cause.text = at.File + f.message
	return f
}

// inResource records a finding about a resource. One cause is the same fault in any resource
// of the Application, or of its set's others.
func (c *Checker) inResource(n *inventory.Node, code diag.Code, r *source.Resource, field, format string, args ...any) *finding {
	f := c.add(n, code, format, args...)
	f.position = func() diag.Position { return r.Position(fielddiff.Steps(field)...) }
	f.cause = cause{owner: ownerOf(n), text: format}
	return f
}

// ownerOf returns the node whose manifest has an Application's fields.
func ownerOf(n *inventory.Node) *inventory.Node {
	if n.IsGenerated() {
		return n.Parent
	}
	return n
}

// Findings are the mistakes of an inventory, one for each Application that has it.
type Findings struct{ all []finding }

// IsEmpty reports whether nothing has been found.
func (fs Findings) IsEmpty() bool { return len(fs.all) == 0 }

// Split returns the findings that a change has added, and those that its base had too.
func (fs Findings) Split(base Findings) (added, old Findings) {
	type key struct {
		code                               diag.Code
		installation, application, message string
	}
	keyOf := func(f finding) key { return key{f.code, f.installation.Name, f.application, f.message} }
	inBase := make(map[key]bool, len(base.all))
	for _, f := range base.all {
		inBase[keyOf(f)] = true
	}
	for _, f := range fs.all {
		if inBase[keyOf(f)] {
			old.all = append(old.all, f)
		} else {
			added.all = append(added.all, f)
		}
	}
	return added, old
}

// Diagnostics returns a notice for each cause, with the Applications that have it as its rows.
func (fs Findings) Diagnostics() (all []*diag.Diagnostic) {
	type key struct {
		cause
		code         diag.Code
		installation *inventory.Installation
	}
	type notice struct {
		*diag.Diagnostic
		first    *finding
		isListed map[diag.Row]bool
	}
	notices := map[key]notice{}
	for i := range fs.all {
		f := &fs.all[i]
		k := key{f.cause, f.code, f.installation}
		n, isKnown := notices[k]
		if !isKnown {
			n = notice{Diagnostic: f.diagnostic(), first: f, isListed: map[diag.Row]bool{}}
			notices[k] = n
			if f.installation.Policy.Apply(n.Diagnostic) {
				all = append(all, n.Diagnostic)
			}
		}
		row := diag.Row{Source: f.row}
		if f.message != n.first.message {
			row.Message = f.message
			if strings.HasSuffix(f.hint, "?") { // A suggestion differs from row to row, and a cure does not.
				row.Message += "; " + f.hint
			}
		}
		if row.Source != "" && !n.isListed[row] {
			n.isListed[row] = true
			n.Rows = append(n.Rows, row)
		}
	}
	return all
}

func (f *finding) diagnostic() *diag.Diagnostic {
	d := &diag.Diagnostic{Severity: diag.Notice, Code: f.code, Position: f.position(), Field: f.field, Message: f.message, Hint: gitrepo.Redact(f.hint)}
	if f.installation.Name != "" {
		d.Message += fmt.Sprintf(" (in the installation %q)", f.installation.Name)
	}
	return d
}
