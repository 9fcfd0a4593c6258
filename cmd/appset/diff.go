package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diff"
	"github.com/appset/appset/internal/console"
)

// errConditionMet is what diff returns once it has said that --fail-on is met.
var errConditionMet = errors.New("a condition of --fail-on is met")

var reportWriters = map[string]func(*diff.Report, io.Writer) error{
	"text":     (*diff.Report).WriteText,
	"markdown": (*diff.Report).WriteMarkdown,
	"json":     (*diff.Report).WriteJSON,
	"name":     (*diff.Report).WriteNames,
}

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [PATH...]",
		Short: "Say what a change will create, update and delete, down to each resource",
		Long: `Follow a Git repository before and after a change, and say what Argo CD will do to
each Application, and what becomes of each resource.

Each side has its own manifests, project file and inputs. The checkout and the
index are left alone. What cannot be rendered is unknown if its inputs change.

The exit status is 1 if the change brings an error, and otherwise 3 if a condition
of --fail-on is met. The report is printed in both cases.`,
		Example: `  # What merging this branch, with its uncommitted edits, will do.
  appset diff

  # A comment for a pull request, and a gate for merging it.
  appset diff -o markdown --fail-on workloads

  # What the last commit did to the sets in one folder.
  appset diff --base HEAD~ --head HEAD appsets`,
	}
	var flags inputFlags
	flags.addTo(cmd)
	flags.addTargetTo(cmd)
	output := addFormat(cmd, "text", "markdown", "json", "name")
	base := cmd.Flags().String("base", "", "the `REV` before the change (default: the merge base with the default branch)")
	head := cmd.Flags().String("head", "", "the `REV` after the change (default: the work tree)")
	var failOn conditionsFlag
	cmd.Flags().Var(&failOn, "fail-on", "exit with status 3 if the report has this (repeatable, or with commas)")
	opaque := cmd.Flags().StringArray("opaque", nil, "accept that the Applications whose names match a `GLOB` cannot be rendered (repeatable)")
	policy := &format{choices: []string{string(api.Sync), string(api.CreateOnly), string(api.CreateUpdate), string(api.CreateDelete)}}
	cmd.Flags().Var(policy, "controller-policy", "the ApplicationSet controller's own policy, if it overrides each set's")
	complete(cmd, "fail-on", cobra.FixedCompletions(conditionNames, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "base", cobra.NoFileCompletions)
	complete(cmd, "head", cobra.NoFileCompletions)

	cmd.PreRunE = checkDiffCall
	cmd.RunE = flags.run(func(j *job) {
		var report *diff.Report
		var err error
		j.config.Opaque = *opaque
		j.config.ControllerPolicy = api.ApplicationsSync(policy.chosen)
		j.read(func() { report, err = diff.Revisions(j.ctx, j.config, *base, *head) })
		if j.Failed() {
			return
		}
		j.AddError(err)
		if err == nil {
			j.last = func() error { return j.printDiff(report, output.chosen, failOn) }
		}
	})
	return cmd
}

func checkDiffCall(cmd *cobra.Command, paths []string) error {
	if slices.Contains(paths, stdinPath) {
		return errors.New("standard input (-) has no base to be compared with")
	}
	// An unset variable of a CI job must not choose the default.
	for _, name := range []string{"base", "head"} {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

// printDiff prints the messages before the report, so that a terminal ends with
// the count. JSON holds its own messages.
func (j *job) printDiff(report *diff.Report, format string, failOn []diff.Condition) error {
	if format != "json" {
		j.addAll(report.Diagnostics)
		j.Print()
	}
	write := reportWriters[format]
	if format == "text" && console.ShowsColor(j.stdout) {
		write = (*diff.Report).WriteColorText
	}
	printing := newReport(j.stderr)
	printing.output(j.stdout, func(w *bufio.Writer) error { return write(report, w) })
	if printing.finish() != nil || report.Failed() {
		return errFailed
	}
	if i := slices.IndexFunc(failOn, report.Meets); i >= 0 {
		fmt.Fprintf(j.stderr, "appset: --fail-on %s is met\n", failOn[i])
		return errConditionMet
	}
	return nil
}

// conditionsFlag is the value of --fail-on.
type conditionsFlag []diff.Condition

var conditionNames = []string{string(diff.AnyChange), string(diff.AnyDeletion), string(diff.WorkloadDeletion), string(diff.AnyUnknown)}

func (f *conditionsFlag) String() string { return "" }
func (f *conditionsFlag) Type() string   { return strings.Join(conditionNames, "|") }

func (f *conditionsFlag) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		if !slices.Contains(conditionNames, name) {
			return fmt.Errorf("want one of %s", strings.Join(conditionNames, ", "))
		}
		*f = append(*f, diff.Condition(name))
	}
	return nil
}
