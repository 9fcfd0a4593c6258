package main

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/appset/appset/explain"
	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/project"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [FILE|DIR|-...] (--app NAME [FIELD] | --dropped)",
		Short: "Say why an Application has its values, or why there is none",
		Long: `Say why an Application has its values, or why there is none.

--app shows each field with the layer and line that set it, what it overrode, and
the parameters that it read. A last argument that names no file is a field, and
only that field and those below it are shown.

--dropped lists each cluster, folder, file and row that was left out, with the rule
that did it.

The generators run, so they need the same inputs as for render.`,
		Example: `  appset explain --app cart-north
  appset explain appset.yaml --app cart-north spec.source.targetRevision
  appset explain appset.yaml --dropped --clusters clusters.yaml`,
	}
	var flags inputFlags
	flags.addTo(cmd)
	flags.addTargetTo(cmd)
	output := addFormat(cmd, "text", "json")
	name := cmd.Flags().String("app", "", "explain the Application with this `NAME`")
	dropped := cmd.Flags().Bool("dropped", false, "list what selectors, excludes, filters and merges leave out")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("app") == *dropped {
			return errors.New("give either --app NAME or --dropped")
		}
		paths, field := args, ""
		if !*dropped {
			paths, field = cutField(args)
		}
		return flags.run(func(j *job) {
			if *dropped {
				j.explainDropped(output.chosen)
			} else {
				j.explainApplication(*name, field, output.chosen)
			}
		})(cmd, paths)
	}
	return cmd
}

// cutField takes the last argument for a field, unless it names a file or is spelt like a manifest.
func cutField(args []string) (paths []string, field string) {
	if len(args) == 0 {
		return nil, ""
	}
	last := args[len(args)-1]
	_, err := os.Stat(last)
	isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(last)) && !strings.HasPrefix(last, "metadata.") && !strings.HasPrefix(last, "spec.")
	if err == nil || last == project.Stdin || isManifest {
		return args, ""
	}
	return args[:len(args)-1], last
}

func (j *job) explainApplication(name, field, format string) {
	j.load()
	explanation, err := explain.InProject(j.ctx, j.project, name)
	j.AddError(err)
	if explanation != nil && field != "" {
		explanation, err = explanation.Only(field)
		j.AddError(err)
	}
	if explanation == nil {
		return
	}
	j.output(j.stdout, func(w *bufio.Writer) error {
		if format == "json" {
			return encode.JSON(w, explanation)
		}
		_, err := w.WriteString(console.Harmless(explanation.Text(field == "")))
		return err
	})
}

func (j *job) explainDropped(format string) {
	dropped := []explain.Drop{}
	j.eachSet(func(set *project.Set) error {
		found, err := explain.Dropped(j.ctx, set.ApplicationSet, set.Options...)
		dropped = append(dropped, found...)
		return err
	})
	if j.Failed() { // A list that lacks entries would say that those were kept.
		return
	}
	j.output(j.stdout, func(w *bufio.Writer) error {
		if format == "json" {
			return encode.JSON(w, map[string]any{"dropped": dropped})
		}
		_, err := w.WriteString(console.Harmless(explain.DroppedText(dropped)))
		return err
	})
}
