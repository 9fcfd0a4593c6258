package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/appset/appset"
	"github.com/appset/appset/internal/outdir"
	"github.com/appset/appset/internal/rowtable"
	"github.com/appset/appset/internal/spool"
	"github.com/appset/appset/project"
)

func newParamsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "params [FILE|DIR|-...]",
		Short: "Print each generator's rows, under the names that a template can use",
		Long: `Print each generator's rows, under the names that a template can use. The
template is not rendered, so it may be unfinished.`,
		Example: `  appset params appset.yaml --clusters clusters.yaml
  appset params appset.yaml -o json | jq '.generators[].rows[].params'

  # Save what the Git hosts answer, and render from that with no network.
  appset params appset.yaml --live --save-rows rows
  appset render appset.yaml --params pullRequest=rows`,
	}
	var flags inputFlags
	flags.addTo(cmd)
	output := addFormat(cmd, "table", "json")
	saveTo := cmd.Flags().String("save-rows", "", "also save the rows that --live and --plugin get into `DIR`, for --params KIND=DIR")
	complete(cmd, "save-rows", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))

	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("save-rows") && (*saveTo == "" || !flags.live.enabled && len(flags.plugins) == 0) {
			return errors.New("--save-rows needs a folder, and --live or --plugin")
		}
		return nil
	}
	cmd.RunE = flags.run(func(j *job) { j.AddError(j.printParams(output.chosen, *saveTo)) })
	return cmd
}

func (j *job) printParams(format, saveTo string) error {
	held, heldRows := spool.New(&j.allowance), spool.New(&j.allowance)
	defer held.Close()
	defer heldRows.Close()
	saved := outdir.NewRows(saveTo, heldRows)
	if saveTo != "" {
		saveRows(saved, &j.config)
	}

	printer := rowtable.New(held, format)
	j.eachSet(func(set *project.Set) error {
		groups, err := appset.Rows(j.ctx, set.ApplicationSet, set.Options...)
		if err != nil {
			return err
		}
		for _, group := range groups {
			if err := printer.Print(j.ctx, rowtable.Listing{File: set.File, Set: set.ApplicationSet, Group: group}); err != nil {
				return err
			}
		}
		return nil
	})
	if j.Failed() {
		return nil
	}
	printer.Finish()
	if saveTo != "" {
		files, err := saved.Plan()
		if err == nil {
			err = j.replace(j.ctx, files)
		}
		if err != nil {
			return err
		}
	}
	return held.CopyTo(j.stdout)
}
