package main

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/appset/appset/check"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/inventory"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [FILE|DIR|-...]",
		Short: "Render ApplicationSets and print only what is wrong, and a count",
		Long: `Render ApplicationSets and print only their errors, warnings and notices, and a
count. Text goes to standard error. JSON, and annotations for GitHub Actions, go
to standard output.

The generators run, so they need the same inputs as for render. Generated and
plain Applications get notices for what Argo CD would refuse to sync, such as a
path that does not exist or a destination that their AppProject does not permit.`,
		Example: `  # Check all that the project file names.
  appset validate

  # Check every ApplicationSet in a folder, and fail on warnings too.
  appset validate . --strict --clusters clusters.yaml

  # Find the fields that Argo CD 2.2 would strip.
  appset validate appset.yaml --target 2.2 -o json`,
	}
	var flags inputFlags
	flags.addTo(cmd)
	flags.addTargetTo(cmd)
	output := addFormat(cmd, "text", "json", "github")
	withResources := cmd.Flags().Bool("resources", false, "render every Application too, and check its resources")

	cmd.RunE = flags.run(func(j *job) {
		counts := j.validate(*withResources)
		j.last = func() error { return j.printValidation(output.chosen, counts) }
	})
	return cmd
}

// validate adds all that is wrong to the job's report, and counts what it has looked at.
func (j *job) validate(withResources bool) (counts validationCounts) {
	options := inventory.Options{Depth: j.config.Depth(inventory.Sources)}
	if withResources {
		options.Depth = inventory.Tree
	}
	// The checker is made on first use, since it needs the project that j.inventory opens.
	checker := sync.OnceValue(func() *check.Checker { return j.newChecker(withResources) })
	options.Visit = func(n *inventory.Node) error {
		if n.Application != nil && (n.IsGenerated() || n.Repeats == nil) {
			counts.applications++
		}
		checker().Visit(j.ctx, n)
		return j.allowance.Require(checker().Bytes()) // The findings and the messages so far count against RunBytes.
	}
	inv := j.inventory(options, inventory.KindSet, inventory.KindApplication, inventory.KindObject)
	if withResources {
		counts.notRendered = j.renderAll(inv)
	}
	j.addAll(checker().Finish(inv).Diagnostics())
	counts.addSetsAndGaps(inv)
	return counts
}

// renderAll renders every Application, and adds an error for each that is broken. It returns
// the number of those that only cannot be rendered here, such as a remote chart.
func (j *job) renderAll(inv *inventory.Inventory) (notRendered int) {
	applications, _ := inv.Select(inventory.Selection{})
	j.render(applications)
	var broken []*inventory.Node
	for _, n := range applications {
		switch {
		case isBroken(n):
			broken = append(broken, n)
		case n.Result == nil:
			notRendered++
		}
	}
	j.addAll(inventory.GapErrors(broken))
	return notRendered
}

func (j *job) newChecker(withResources bool) *check.Checker {
	return check.New(check.Options{
		Dir: ".", IsPart: len(j.config.Paths) > 0 && !slices.Contains(j.config.Paths, "."), HasProjectFile: j.project.File != "",
		Resources: withResources, ReportsGap: func(n *inventory.Node) bool { return withResources && isBroken(n) },
	})
}

// isBroken reports whether an Application cannot be rendered anywhere, and not only here.
func isBroken(n *inventory.Node) bool { return n.Gap != nil && n.Gap.Reason.IsBroken() }

func (j *job) printValidation(format string, counts validationCounts) error {
	summary := counts.summary(j.All())
	if format == "text" {
		j.Note(summary)
		return j.finish()
	}
	printing := newReport(j.stderr)
	printing.output(j.stdout, func(w *bufio.Writer) error {
		if format == "json" {
			result := map[string]any{"applications": counts.applications, "diagnostics": console.Redacted(j.All())}
			if counts.notRendered > 0 {
				result["notRendered"] = counts.notRendered
			}
			return encode.JSON(w, result)
		}
		for _, d := range j.All() {
			fmt.Fprintln(w, console.Annotation(d, j.project.RepoPath))
		}
		_, err := fmt.Fprintln(w, summary)
		return err
	})
	return cmp.Or(printing.finish(), j.outcome())
}

// validationCounts say how much a validation has covered, and how much it could not.
type validationCounts struct {
	sets, applications int
	passedOver         int // gaps that are known to hold sets
	unreadPaths        int // such as a submodule that is not checked out, which may hold none
	notRendered        int // Applications whose resources were asked for and could not be checked
	hasInventedInput   bool
}

func (c *validationCounts) addSetsAndGaps(inv *inventory.Inventory) {
	// A gap with an error of its own is counted among the errors.
	isOwnError := func(d *diag.Diagnostic) bool { return d.Code != diag.PassedOver && d.Severity == diag.Error }
	for n := range inv.All() {
		isPassedOver := n.Gap != nil && !slices.ContainsFunc(n.Diagnostics, isOwnError)
		switch {
		case isPassedOver && n.Root != nil && n.Root.Err != nil && n.Source == "":
			c.unreadPaths++
		case isPassedOver && n.Gap.HoldsSets && n.Installation.Err == nil:
			c.passedOver++
		case n.Set != nil && n.Repeats == nil:
			c.sets++
			c.hasInventedInput = c.hasInventedInput || len(n.Set.Invented()) > 0
		}
	}
}

// summary returns the line that ends a validation.
func (c *validationCounts) summary(messages []*diag.Diagnostic) string {
	bySeverity := map[diag.Severity]int{}
	for _, d := range messages {
		bySeverity[d.Severity]++
	}
	line := console.Count(c.sets, "ApplicationSet") + ", " + console.Count(c.applications, "Application") + ", " + console.Count(bySeverity[diag.Error], "error")
	for _, severity := range []diag.Severity{diag.Warning, diag.Notice} {
		if bySeverity[severity] > 0 {
			line += ", " + console.Count(bySeverity[severity], string(severity))
		}
	}
	if c.passedOver > 0 {
		line += fmt.Sprintf("; %d passed over", c.passedOver)
	}
	if c.unreadPaths > 0 {
		line += "; " + console.Count(c.unreadPaths, "path") + " not read"
	}
	if c.notRendered > 0 {
		line += "; resources not checked for " + console.Count(c.notRendered, "Application") + " that cannot be rendered here"
	}
	if c.hasInventedInput {
		line += " (with invented clusters or rows)"
	}
	return line
}
