package main

import (
	"bufio"

	"github.com/spf13/cobra"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/internal/treeview"
	"github.com/appset/appset/inventory"
)

func newTreeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tree [PATH...]",
		Short: "Show what a repository deploys, from its roots down",
		Long: `Follow a repository from its roots, through every parent, and show each set with
its Applications. What cannot be read is shown as a gap, with its cure, and does
not fail the command. It needs no project file.`,
		Example: `  appset tree
  appset tree bootstrap/root.yaml --resources --fetch`,
	}
	var flags inputFlags
	flags.addTo(cmd)
	flags.addTargetTo(cmd)
	output := addFormat(cmd, "text", "json", "mermaid")
	withResources := cmd.Flags().Bool("resources", false, "render every Application, and show its resources")

	cmd.RunE = flags.run(func(j *job) {
		options := inventory.Options{Depth: inventory.Tree, AsController: true, GuessSets: true, Report: j.reportBesideTree}
		inv := j.inventory(options, inventory.KindSet, inventory.KindApplication)
		if *withResources {
			applications, _ := inv.Select(inventory.Selection{})
			j.render(applications)
		}
		if j.Failed() {
			return
		}
		tree := treeview.New(inv, *withResources)
		j.output(j.stdout, func(w *bufio.Writer) error {
			switch output.chosen {
			case "json":
				return encode.JSON(w, tree)
			case "mermaid":
				return tree.WriteMermaid(w)
			}
			return tree.WriteText(w)
		})
	})
	return cmd
}

// reportBesideTree keeps only the messages without which the tree would mislead. The
// tree itself shows the gaps, and validate shows the rest.
func (j *job) reportBesideTree(n *inventory.Node, d *diag.Diagnostic) {
	switch {
	case n.Root != nil && n.Root.HidesAll:
		j.Add(d)
	case d.Code == diag.Circle || d.Code == diag.DuplicateName || d.Code == diag.InventedInput:
		d.Severity = diag.Notice
		j.Add(d)
	}
}
