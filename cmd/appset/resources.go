package main

import (
	"bufio"
	"fmt"
	"path"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/appset/appset/check"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/treeview"
	"github.com/appset/appset/inventory"
)

func newResourcesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resources [PATH...]",
		Short: "Print the resources that the Applications deploy",
		Long: `Render each Application as Argo CD's repo server does, and print its resources.
It covers generated and plain Applications, and all that they deploy in turn.

If anything is unknown, such as a plugin's output or a chart that has not been
fetched, nothing is printed.`,
		Example: `  appset resources --fetch | kubeconform -summary
  appset resources --app 'cart-*' -o name`,
	}
	var flags inputFlags
	flags.addTo(cmd)
	flags.addTargetTo(cmd)
	output := addFormat(cmd, "yaml", "json", "name")
	keepGoing := cmd.Flags().Bool("keep-going", false, "print what is known even if something is not; the exit status is still 1")
	var selection inventory.Selection
	cmd.Flags().StringArrayVar(&selection.Names, "app", nil, "only the Applications whose names match a `GLOB` (repeatable)")
	selector := cmd.Flags().StringP("selector", "l", "", "only the Applications whose labels match a `SELECTOR`")

	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		for _, glob := range selection.Names {
			if _, err := path.Match(glob, ""); err != nil {
				return fmt.Errorf("--app %q is not a glob", glob)
			}
		}
		if selection.Labels, err = labels.Parse(*selector); err != nil {
			return fmt.Errorf("--selector: %w", err)
		}
		return nil
	}
	cmd.RunE = flags.run(func(j *job) {
		inv := j.inventory(inventory.Options{Depth: inventory.Tree, AsController: true}, inventory.KindSet, inventory.KindApplication)
		// Another node's gap may hide Applications that the selection would take.
		chosen, unknown := inv.Select(selection)
		j.render(chosen)
		for _, n := range chosen {
			if n.Gap != nil {
				unknown = append(unknown, n)
			}
		}
		j.addAll(check.Builds(inv, chosen).Diagnostics())
		j.addAll(inventory.GapErrors(unknown))
		if len(chosen) == 0 && !j.Failed() && (*selector != "" || len(selection.Names) > 0) {
			j.Add(&diag.Diagnostic{Severity: diag.Error, Code: diag.NotFound, Message: "no Application matches --app and --selector", Hint: "appset tree shows them all"})
		}
		if !j.Failed() || *keepGoing && !j.Has(diag.Canceled) {
			j.output(j.stdout, func(w *bufio.Writer) error { return treeview.WriteResources(w, output.chosen, chosen, unknown) })
		}
	})
	return cmd
}
