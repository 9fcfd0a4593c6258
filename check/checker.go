package check

import (
	"context"
	"slices"
	"strings"

	"github.com/appset/appset/internal/overlay"
	"github.com/appset/appset/inventory"
)

// Options say what to check, and what is known.
type Options struct {
	// Dir is the folder of the work tree from which the inventory names its files. Revisions
	// and kustomizations are looked up there. If it is empty, what needs them is not checked.
	Dir string
	// IsPart is true if the inventory is of only a part of its repository. A project or a
	// cluster that it lacks may then lie elsewhere, so only a misspelt one gets a notice.
	IsPart bool
	// HasProjectFile is true if a project file says which roots reach one Argo CD.
	HasProjectFile bool
	// Resources adds the checks of resources, for the Applications that have been rendered.
	Resources bool
	// ReportsGap, if not nil, is true for a node whose gap the caller reports, so that
	// no notice repeats it.
	ReportsGap func(*inventory.Node) bool
}

// A Checker checks the nodes of one inventory. It is not safe for concurrent use.
type Checker struct {
	options Options
	found   []finding
	bytes   int64

	installations map[*inventory.Installation]*installation
	names         names
	clone         *clone
	charts        charts
	overlays      overlay.Finder
	// unseen is what the Applications visited so far may configure out of the inventory's sight.
	unseen unseen
}

// New returns a Checker that has seen nothing.
func New(options Options) *Checker {
	return &Checker{options: options, installations: map[*inventory.Installation]*installation{}, names: newNames(), charts: newCharts()}
}

// Inventory checks all of an inventory that has kept its Applications.
func Inventory(ctx context.Context, inv *inventory.Inventory, options Options) Findings {
	c := New(options)
	for n := range inv.All() {
		c.Visit(ctx, n)
	}
	return c.Finish(inv)
}

// Visit checks one node, as [inventory.Options.Visit] gets it. It keeps no Application
// that a set has generated.
func (c *Checker) Visit(ctx context.Context, n *inventory.Node) {
	c.unseen.learn(n)
	c.checkEvaluatedByHelm(n)
	if n.Application == nil {
		c.checkUnreadable(n)
		return
	}
	c.readInstallation(ctx, n.Installation)
	if n.Application.UID != "" && isFound(n) { // It is a record of what a cluster once had.
		return
	}
	c.names.add(n)
	if n.Repeats != nil {
		return
	}
	if !n.IsGenerated() {
		c.checkPlain(n)
	}
	c.checkIgnoredSettings(n)
	c.checkInlineValues(n)
	if isInvented(n) {
		return
	}
	c.checkBuild(n)
	c.checkRevisions(ctx, n)
	c.checkValuesAgainstChart(n)
	c.checkCluster(n)
	c.checkProject(n)
}

// Bytes estimates the memory of what has been found so far.
func (c *Checker) Bytes() int64 { return c.bytes }

// Finish makes the checks that need the whole inventory, and returns all that has been found.
func (c *Checker) Finish(inv *inventory.Inventory) Findings {
	duplicates := c.checkNames()
	if c.options.Resources {
		var rendered []*inventory.Node
		for n := range inv.All() {
			if n.Application != nil && n.Result != nil && n.Repeats == nil && !isInvented(n) {
				rendered = append(rendered, n)
			}
		}
		scopes := inventory.ScopesOf(rendered)
		for _, n := range rendered {
			c.checkResources(n, scopes)
		}
		c.checkOwners(rendered, duplicates)
	}
	return c.findings()
}

func (c *Checker) findings() Findings {
	return Findings{slices.DeleteFunc(c.found, func(f finding) bool { return f.unless != nil && f.unless(&c.unseen) })}
}

// isFound reports whether a node lies in a manifest that nothing deploys, and only a search came upon.
func isFound(n *inventory.Node) bool {
	root := n.Parent.Root
	return root != nil && root.IsFound && root.Source == nil
}

// isInvented reports whether an Application, or one above it, comes of sample clusters or rows.
func isInvented(n *inventory.Node) bool {
	for ; n != nil; n = n.Parent {
		if n.Set != nil && len(n.Set.Invented()) > 0 {
			return true
		}
	}
	return false
}

// hasPlaceholder reports whether a text has a part that is still to be filled in. In a
// generated Application that is a missing parameter, which has a warning already.
func hasPlaceholder(text string) bool {
	return slices.ContainsFunc([]string{"{{", "${", "$(", "<"}, func(mark string) bool { return strings.Contains(text, mark) })
}
