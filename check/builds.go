package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// Builds returns only what the builds of some Applications have remarked on: what is rendered
// here though Argo CD would fail on it. The rest of the inventory may show that it would not.
func Builds(inv *inventory.Inventory, applications []*inventory.Node) Findings {
	c := New(Options{})
	for n := range inv.All() {
		c.unseen.learn(n)
	}
	for _, n := range applications {
		c.addBuildNotices(n)
	}
	return c.findings()
}

// checkBuild reports what was found when an Application's inputs were read.
func (c *Checker) checkBuild(n *inventory.Node) {
	if n.Build == nil {
		return
	}
	c.addBuildNotices(n)
	for _, problem := range n.Build.Problems {
		if !problem.Reason.IsBroken() || hasMissingParameter(problem.Message) || c.isReportedElsewhere(n, problem) {
			continue
		}
		code, cure := diag.BrokenSource, cmp.Or(problem.Cure, "mend it: Argo CD syncs nothing of an Application until all its sources build")
		if problem.Reason == source.NotFound {
			code, cure = diag.MissingFile, cmp.Or(problem.Cure, "commit it, or correct its name")
		}
		if message := data.Shorten(problem.Message); problem.Position.File == "" {
			c.atField(n, code, problem.Field, "%s", message).hint = cure
		} else {
			c.inFile(n, code, problem.Position, "%s", message).hint = cure
		}
	}
}

func hasMissingParameter(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "<no value>")
}

// enginesCodes are those of the engine's notices that also keep a source from being built.
var enginesCodes = []diag.Code{diag.SeveralTools, diag.UndefinedRef, diag.RefToChart, diag.MisplacedRef}

// isReportedElsewhere reports whether a problem has a message from the engine, the inventory or the caller.
func (c *Checker) isReportedElsewhere(n *inventory.Node, problem *source.Unknown) bool {
	isGap := n.Gap != nil && n.Gap.Message == problem.Message
	switch {
	case isGap && n.Gap.HoldsSets: // The inventory reports it as passed over.
		return true
	case isGap && c.options.ReportsGap != nil && c.options.ReportsGap(n):
		return true
	case problem.Field == "": // The Application has no source, which the engine reports.
		return true
	case problem.Position.File != "" || strings.HasSuffix(problem.Field, ".path"): // The engine reads no files.
		return false
	}
	return slices.ContainsFunc(validate(n), func(d *diag.Diagnostic) bool {
		return slices.Contains(enginesCodes, d.Code) && strings.HasPrefix(d.Field, problem.Field)
	})
}

func (c *Checker) addBuildNotices(n *inventory.Node) {
	if n.Build == nil {
		return
	}
	for _, d := range n.Build.Notices {
		f := c.inFile(n, d.Code, d.Position, "%s", d.Message)
		f.hint = d.Hint
		if d.Code == diag.BuildOption {
			// One setting mends every kustomization that needs the option.
			option := buildOptionIn(d.Message)
			f.cause.text = option
			f.unless = func(u *unseen) bool { return u.buildOptions[option] }
		}
	}
}
