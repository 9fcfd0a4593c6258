package inventory

import (
	"cmp"
	"errors"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/source"
)

// A Gap is a part of a node that could not be read. Anything may lie in it.
type Gap struct {
	source.Unknown
	// HoldsSets is true if it is known to hide an ApplicationSet.
	HoldsSets bool
	// HoldsApplications is true if it is likely to hide Applications besides the node's children.
	HoldsApplications bool
	// IsPartial is true if the node's children are those of the part that could be read.
	IsPartial bool
	// Inputs is a digest of all that the missing part would have been made from. It is
	// empty if that is not known, and the part may then differ after any change.
	Inputs string
}

// The reasons that a gap can have, besides those of package source.
const (
	Skipped    source.Reason = "skipped"     // the project file lists it under skip
	PassedOver source.Reason = "passed-over" // it looks like a set or an Application, and is not read as one
	// OtherLanguage is that of a file, such as Terraform's, which seems to have a set or an Application.
	OtherLanguage source.Reason = "other-language"
)

// gapOf returns the gap for an error, whose first diagnostic says why.
func gapOf(err error) *Gap {
	if unknown := (*source.Unknown)(nil); errors.As(err, &unknown) {
		return &Gap{Unknown: *unknown}
	}
	all := diag.All(err)
	gap := &Gap{Unknown: source.Unknown{Reason: source.Broken, Message: all[0].Message, Cure: all[0].Hint, Position: all[0].Position, Cause: err}}
	switch {
	case slices.ContainsFunc(all, isFatal):
		gap.Reason = source.OverLimit
	case all[0].Code == diag.MissingInput || errors.Is(err, gitrepo.ErrNotFetched):
		gap.Reason = source.NotHere
	}
	return gap
}

// isFatal reports whether a diagnostic ends a whole run.
func isFatal(d *diag.Diagnostic) bool { return d.Code == diag.Limit || d.Code == diag.Canceled }

// fail gives a node a gap for an error, and keeps the error's diagnostics.
func (n *Node) fail(err error, inputs string) *Gap {
	n.Gap, n.Diagnostics = gapOf(err), append(n.Diagnostics, diag.All(err)...)
	n.Gap.Inputs = inputs
	return n.Gap
}

// passOver gives a node a gap that is no error. It gets a notice if it is known to hide a set.
func (n *Node) passOver(gap *Gap) {
	n.Gap = gap
	if gap.HoldsSets {
		n.note(&diag.Diagnostic{Severity: diag.Notice, Code: diag.PassedOver, Position: gap.Position, Message: gap.Message, Hint: gap.Cure})
	}
}

func newGap(reason source.Reason, at diag.Position, message, cure, inputs string) *Gap {
	return &Gap{Unknown: source.Unknown{Reason: reason, Position: at, Message: message, Cure: cure}, Inputs: inputs}
}

// note keeps a warning or a notice, by the installation's policy.
func (n *Node) note(d *diag.Diagnostic) {
	if n.Installation.Policy.Apply(d) {
		n.Diagnostics = append(n.Diagnostics, d)
	}
}

// skip gives a node a gap if the project file skips it, and reports whether it does.
// A skipped set is unknown, which is not the same as absent.
func (n *Node) skip(inputs func() string) bool {
	var names []string
	if n.Kind == KindSet && n.Name != "" {
		names = []string{n.Name, n.Namespace + "/" + n.Name}
	}
	if n.Installation.Skips == nil || n.isAsWritten() {
		return false
	}
	at, isSkipped := n.Installation.Skips(names, []string{n.File, n.Source})
	if !isSkipped {
		return false
	}
	subject := cmp.Or(n.Source, n.File)
	if names != nil {
		subject = `the set "` + n.Name + `" in ` + n.File
	}
	gap := newGap(Skipped, at, subject+" is skipped, so nothing is known of its Applications", "", inputs())
	gap.HoldsSets = true
	n.passOver(gap)
	return true
}

func (n *Node) isAsWritten() bool {
	return n.Root != nil && n.Root.AsWritten || n.Parent != nil && n.Parent.Root != nil && n.Parent.Root.AsWritten
}

// Diagnostic returns the gap of a node as a message, at the place that the user must look at.
func (n *Node) Diagnostic(severity diag.Severity) *diag.Diagnostic {
	gap := n.Gap
	d := &diag.Diagnostic{Severity: severity, Code: diag.NotRendered, Position: gap.Position, Message: gap.Message, Hint: gap.Cure, Cause: &gap.Unknown}
	if n.Application == nil {
		return d
	}
	d.Message = n.String() + " cannot be rendered: " + gap.Message
	if d.Position.File == "" {
		d.Position, d.Field = n.Position(fielddiff.Steps(gap.Field)...), gap.Field
	}
	return d
}

// GapErrors returns an error for the gap of each node that has none yet. One cause in
// many Applications of a set is one error.
func GapErrors(nodes []*Node) (errs []*diag.Diagnostic) {
	type cause struct {
		at      diag.Position
		message string
	}
	known := map[cause]*diag.Diagnostic{}
	for _, n := range nodes {
		if slices.ContainsFunc(n.Diagnostics, func(d *diag.Diagnostic) bool { return d.Severity == diag.Error }) {
			continue
		}
		d := n.Diagnostic(diag.Error)
		key := cause{d.Position, n.Gap.Message}
		if known[key] == nil {
			known[key], errs = d, append(errs, d)
		}
		if n.IsGenerated() || known[key] != d {
			known[key].Rows = append(known[key].Rows, diag.Row{Source: cmp.Or(n.Row, n.Name), Message: n.Name})
		}
	}
	return errs
}
