package diff

import (
	"cmp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// isTouched reports whether what lies in an entry's gap may differ on the other side.
func (e *entry) isTouched() bool {
	return e.other == nil || e.other.Gap == nil || e.Gap.Inputs == "" || e.Gap.Inputs != e.other.Gap.Inputs
}

// hidesApplications reports whether Applications may lie in an entry's gap whose inputs are not
// among the gap's own. The inputs of a set that could be parsed include those of its Applications.
func (e *entry) hidesApplications() bool {
	return e.Set == nil && (e.Gap.HoldsSets && !e.Gap.IsPartial || e.Gap.HoldsApplications)
}

// listGaps makes each gap unknown whose inputs differ, and counts the others.
func (c *comparison) listGaps() {
	moves := map[*entry]bool{} // A gap's resources go too where its Application moves or is recreated.
	for _, d := range c.deployments {
		if d.before != nil && d.after != nil && (d.isDeleted || d.changesCluster()) {
			moves[d.after] = true
		}
	}
	for _, e := range slices.Concat(c.head, c.base) {
		switch {
		case e.Gap == nil || !e.isHead && e.other != nil && e.other.Gap != nil:
		case e.isStalled():
		case !e.isTouched() && !moves[e]:
			c.countUntouched(e, 1)
			if (e.hidesApplications() || e.other.hidesApplications()) && (e.Application == nil || !c.isOpaque(e.Name)) {
				c.hidingApplications = append(c.hidingApplications, e)
			}
		case c.isHidden(e) && e.parent != nil && e.Name != "": // The gap that hides it is listed.
		case !e.isHead && e.other == nil && e.parent != nil && !e.takesSomething():
		default:
			c.listGap(e)
		}
	}
}

func (c *comparison) countUntouched(e *entry, n int) {
	if e.Application != nil {
		c.report.NotRendered += n
	} else {
		c.report.PassedOver += n
	}
}

// takesSomething reports whether the removal of an entry of the base can reach what lies in its gap.
func (e *entry) takesSomething() bool {
	return e.removal.fate.goes() && (e.Application == nil || slices.ContainsFunc(e.Application.Finalizers, isCascading))
}

func (c *comparison) listGap(e *entry) {
	u := Unknown{Side: "base", Reason: gitrepo.Redact(e.Gap.Message), Cure: gitrepo.Redact(e.Gap.Cure)}
	if e.isHead {
		u.Side, u.OnlyCreates = "head", e.other == nil && e.Application != nil
	}
	if e.isHead && e.other != nil && e.other.Gap != nil {
		u.Side = "both"
	}
	if e.Application != nil && c.isOpaque(e.Name) {
		c.report.Opaque = append(c.report.Opaque, e.describe(u))
		return
	}
	if e.Gap.Reason == source.NeedsPlugin && e.Application != nil {
		u.Cure = "list it under opaque in the project file, or pass --opaque " + e.Name
	}
	c.addUnknown(e, u)
	for _, side := range []*entry{e, e.other} {
		if side != nil && side.Gap != nil {
			c.explains[side.Node] = true
		}
	}
	wasBrokenAlike := u.Side == "both" && e.other.Gap.Message == e.Gap.Message
	if e.isHead && (e.Build != nil || e.other != nil && e.other.Application != nil) && e.Gap.Reason.IsBroken() && !wasBrokenAlike && !slices.ContainsFunc(e.Diagnostics, isError) {
		c.report.Diagnostics = append(c.report.Diagnostics, e.Diagnostic(diag.Error))
	}
}

func isError(d *diag.Diagnostic) bool { return d.Severity == diag.Error }

func (c *comparison) isOpaque(name string) bool {
	return slices.ContainsFunc(c.opaque, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func (c *comparison) addUnknown(e *entry, u Unknown) {
	c.report.Unknown = append(c.report.Unknown, e.describe(u))
}

// describe says in u which entry it is about.
func (e *entry) describe(u Unknown) Unknown {
	u.File, u.Installation, u.Set = cmp.Or(e.file, "."), e.Installation.Name, e.setName()
	if e.Kind == inventory.KindSet {
		u.Set = e.Name
	} else {
		u.Application = e.Name
	}
	return u
}
