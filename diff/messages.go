package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/diff/internal/format"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// A message is a diagnostic of one side, and the node that it is about, if any.
type message struct {
	*diag.Diagnostic
	node *inventory.Node
}

// A messageKey is equal for the same message on both sides, though its line has moved.
type messageKey struct {
	severity                 diag.Severity
	file, field, text, inRow string
}

func (m message) keys() []messageKey {
	key := messageKey{m.Severity, m.Position.File, m.Field, m.Message, ""}
	if len(m.Rows) == 0 {
		return []messageKey{key}
	}
	// One cause in many rows is worded after the first of them.
	keys := make([]messageKey, len(m.Rows))
	for i, row := range m.Rows {
		key.text, key.inRow = string(m.Code), row.Source
		keys[i] = key
	}
	return keys
}

// listMessages adds the head's messages that the base lacks, and counts the others. It
// also adds the errors behind what is unknown. Those of the base become warnings, since the
// change may be what mends them, unless it is the clone that lacks something.
func (c *comparison) listMessages(base, head []message) {
	inBase, inHead := map[messageKey]bool{}, map[messageKey]bool{}
	for _, m := range base {
		for _, key := range m.keys() {
			inBase[key] = true
		}
	}
	for _, m := range head {
		isNew := false
		for _, key := range m.keys() {
			inHead[key], isNew = true, isNew || !inBase[key]
		}
		if isNew || m.Severity == diag.Error && c.explains[m.node] {
			c.report.Diagnostics = append(c.report.Diagnostics, m.Diagnostic)
		} else {
			c.report.OldMessages++
		}
	}
	lacksObjects := false
	for _, m := range base {
		isNotFetched := errors.Is(m.Diagnostic, gitrepo.ErrNotFetched)
		if m.Severity != diag.Error || !c.explains[m.node] || inHead[m.keys()[0]] || isNotFetched && lacksObjects {
			continue
		}
		d := *m.Diagnostic
		// The line is one of the base's file, and a reader would look for it in the head's.
		d.Position, d.Message = diag.Position{File: m.Position.File}, "in the base: "+m.Message
		if m.Position.Line > 0 {
			d.Message = fmt.Sprintf("in the base, on line %d: %s", m.Position.Line, m.Message)
		}
		if !isNotFetched {
			d.Severity = diag.Warning
		}
		c.report.Diagnostics, lacksObjects = append(c.report.Diagnostics, &d), lacksObjects || isNotFetched
	}
}

// noteVolatile gives one notice for all that differs between two renders of the same input.
func (c *comparison) noteVolatile(d *deployment, id source.ID, what string) {
	if c.volatile == nil {
		c.volatile = &diag.Diagnostic{
			Severity: diag.Notice, Code: diag.Volatile, Position: d.after.Position(),
			Message: "some values differ each time that their chart is rendered, and are not compared",
			Hint:    "Argo CD sees a change at each refresh; give the chart fixed values in place of such functions as randAlpha",
		}
	}
	c.volatile.Rows = append(c.volatile.Rows, diag.Row{Source: fmt.Sprintf("%s of %s, in %s", what, id, d.after.Name)})
}

// noteSets remarks on how the sets were run.
func (c *comparison) noteSets() {
	var withAdditions []string
	for _, e := range slices.Concat(c.base, c.head) {
		if e.Set == nil {
			continue
		}
		c.report.Invented = c.report.Invented || len(e.Set.Invented()) > 0
		if e.isHead && e.Set.HasAdditions && !slices.Contains(withAdditions, cmp.Or(e.Name, e.file)) {
			withAdditions = append(withAdditions, cmp.Or(e.Name, e.file))
		}
	}
	if n := len(withAdditions); n > 0 {
		subject := format.Plural(n, "the set %s, which has additions. Its", "the sets %s, which have additions. Their")
		c.report.Notes = append(c.report.Notes, fmt.Sprintf("A stock Argo CD would refuse "+subject+" Applications are as appset renders them.", fewNames(withAdditions)))
	}
}
