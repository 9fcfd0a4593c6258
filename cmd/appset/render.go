package main

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/internal/outdir"
	"github.com/appset/appset/internal/spool"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/inventory"
)

func newRenderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [FILE|DIR|-...]",
		Short: "Print the Applications of ApplicationSets",
		Long: `Print the Applications of the ApplicationSets in files, in folders, or on
standard input (-).

If anything fails, no Applications are printed: half a result, applied with
pruning, would delete the rest.`,
		Example: `  # A Git generator that names this work tree's remote reads it as it is on disk.
  appset render appset.yaml

  # Supply the clusters and another repository.
  kubectl -n argocd get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml |
    appset render appset.yaml --clusters - --repo https://git.example.com/apps.git=../apps

  # Write what stock Argo CD would make of a folder, one file for each Application.
  appset render --argocd --fetch appsets/ --out-dir rendered --prune`,
		Args: needManifests,
	}
	var flags inputFlags
	flags.addTo(cmd)
	flags.addTargetTo(cmd)
	output := addFormat(cmd, "yaml", "json", "name")
	keepGoing := cmd.Flags().Bool("keep-going", false, "print the good Applications even if others fail; the exit status is still 1")
	folder := cmd.Flags().String("out-dir", "", "write one file for each Application into `DIR`")
	prune := cmd.Flags().Bool("prune", false, "with --out-dir, remove the files of Applications that are gone")
	complete(cmd, "out-dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))

	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("out-dir") && (*folder == "" || output.chosen == "name") {
			return errors.New("--out-dir needs a folder, and --output yaml or json")
		}
		if *prune && *folder == "" {
			return errors.New("--prune needs --out-dir")
		}
		return nil
	}
	cmd.RunE = flags.run(func(j *job) {
		r := renderer{j, *keepGoing}
		if *folder != "" {
			j.AddError(r.toFolder(*folder, output.chosen, *prune))
		} else {
			j.AddError(r.toStream(output.chosen))
		}
	})
	return cmd
}

// A renderer is one call of appset render.
type renderer struct {
	*job
	keepsGoing bool
}

// printEach hands each generated Application to a function that prints it into a spool. It
// reports whether what the spool then holds is to be used.
func (r renderer) printEach(printOne func(installation string, app *api.Application) error) bool {
	count := 0
	cutShort := false // If printing fails, the spool may end in the middle of an Application.
	options := inventory.Options{Depth: r.config.Depth(inventory.Applications), KeepGoing: r.keepsGoing}
	options.Visit = func(n *inventory.Node) error {
		if !n.IsGenerated() {
			return r.allowance.Require(0) // The messages of earlier sets may have used it up.
		}
		count++
		err := printOne(n.Installation.Name, n.Application)
		cutShort = cutShort || err != nil
		return err
	}
	r.inventory(options, inventory.KindSet)
	if !r.keepsGoing {
		r.requireWholeProject()
	}
	return !r.Failed() || r.keepsGoing && count > 0 && !cutShort
}

func (r renderer) toStream(format string) error {
	held := spool.New(&r.allowance)
	defer held.Close()
	stream := encode.NewStream(held.Out, format)
	if !r.printEach(func(_ string, app *api.Application) error { return stream.Add(app.Name, app) }) {
		return nil
	}
	stream.Finish()
	return held.CopyTo(r.stdout)
}

func (r renderer) toFolder(dir, format string, prune bool) error {
	held := spool.New(&r.allowance)
	defer held.Close()
	folder := outdir.NewApplications(dir, format, held)
	// Even with --keep-going, an interrupted run must not leave a mix of old and new files.
	if !r.printEach(folder.Add) || r.Has(diag.Canceled) {
		return nil
	}
	files, err := folder.Plan(r.limits())
	switch {
	case err != nil:
		return err
	case !prune: // Nothing is removed, so there is nothing to say.
		return files.Apply(r.ctx)
	case r.Failed(): // An Application that failed is not gone.
		return r.replace(r.ctx, files)
	}
	files.Remove, err = folder.Stale(r.limits(), func(d *diag.Diagnostic) { r.warn(nil, d) })
	switch {
	case err != nil || r.Failed(): // Its notices may be denied.
		return err
	case len(files.Remove) > 0 && r.Has(diag.PassedOver):
		d := userfile.Error(filepath.Join(dir, files.Remove[0]), errors.New("--prune would remove this, but a manifest that was passed over may still give its Application"))
		d.Hint = "mend or --exclude that manifest, or pass --allow " + string(diag.PassedOver)
		return d
	}
	return r.replace(r.ctx, files)
}

// requireWholeProject fails a call whose output would pass for all of a project
// and may lack some of it. A caller who names paths has asked only for a part.
func (j *job) requireWholeProject() {
	if j.config.Depth(inventory.Manifests) != inventory.Tree || j.Failed() || !j.Has(diag.PassedOver) {
		return
	}
	j.Add(&diag.Diagnostic{
		Severity: diag.Error, Code: diag.PassedOver, Position: diag.Position{File: j.project.File},
		Message: "the output would lack what is skipped or passed over, and applying it with pruning would delete that",
		Hint:    "name the paths that you want, or pass --allow " + string(diag.PassedOver),
	})
}
