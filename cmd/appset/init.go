package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/project"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a project file, so that the other commands need no arguments",
		Long: `Look at the repository around a folder, and write .appset.yaml at its top.

It names the roots, and copies what the repository shows of Argo CD's settings.
Where clusters or rows are lacking, it writes samples into .appset/ that say that
they are invented. It says what it could not settle, uses no network and
overwrites nothing.`,
		Example:           `  appset init && appset validate`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "print the files and write nothing")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd.Context(), 0)
		defer stop()
		r := newReport(cmd.ErrOrStderr())
		dir := "."
		if len(args) > 0 {
			dir = args[0]
		}
		draft, err := project.Init(ctx, dir)
		if err == nil && !*dryRun {
			err = draft.Write()
		}
		r.AddError(err)
		if err == nil {
			r.output(cmd.OutOrStdout(), func(w *bufio.Writer) error { return printDraft(w, draft, *dryRun) })
		}
		return r.finish()
	}
	return cmd
}

func printDraft(w *bufio.Writer, draft *project.Draft, withContents bool) error {
	for _, file := range draft.Files {
		name := console.Harmless(relativeToWorkDir(filepath.Join(draft.Root, file.Path)))
		if withContents {
			fmt.Fprintf(w, "==> %s <==\n%s\n", name, console.Harmless(string(file.Content)))
		} else {
			fmt.Fprintf(w, "Wrote %s\n", name)
		}
	}
	if len(draft.Notes) > 0 {
		fmt.Fprint(w, "\nStill to settle:\n")
		for _, note := range draft.Notes {
			fmt.Fprintf(w, "- %s\n", console.Harmless(note))
		}
	}
	if len(draft.Mistakes) > 0 {
		fmt.Fprint(w, "\nMistakes in the manifests, which 'appset validate' fails on:\n")
		for _, d := range draft.Mistakes {
			fmt.Fprintln(w, console.Harmless(d.Error()))
		}
	}
	_, err := fmt.Fprintf(w, "\nThe project has %s and %s. See them with 'appset tree', and check them with 'appset validate'.\n",
		console.Count(draft.Sets, "ApplicationSet"), console.Count(draft.Applications, "Application"))
	return err
}

// relativeToWorkDir returns an absolute path relative to the current folder, if it can.
func relativeToWorkDir(path string) string {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if relative, relErr := filepath.Rel(dir, path); err == nil && relErr == nil {
		return relative
	}
	return path
}
