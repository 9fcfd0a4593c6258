package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/export"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/internal/outdir"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/project"
)

// An exportCall is one call of appset export.
type exportCall struct {
	*job
	paths          []string
	plugin, outDir string
	check          bool
}

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [FILE|DIR|-...]",
		Short: "Rewrite manifests so that an unmodified Argo CD gives the same Applications",
		Long: `Rewrite ApplicationSets so that an unmodified Argo CD accepts them and gives the
same Applications. The generators stay live.

With --via-plugin, Argo CD leaves the rendering to "appset serve". That takes
nearly every addition, where a plain export takes only some.

No repository or clusters are needed. Whatever rows the input flags or the project
file supply are used to check the export. If anything cannot be rewritten exactly,
nothing is printed or written.`,
		Example: `  appset export appset.yaml | kubectl apply -f -
  appset export sets --via-plugin appset --out-dir stock
  appset export sets --via-plugin appset --out-dir stock --check`,
		Args: needManifests,
	}
	var c exportCall
	var flags inputFlags
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.target, "target", "",
		"the Argo CD release (default 3.5) to export for, or a file with its Application CRD, ApplicationSet CRD or both: `RELEASE|FILE`")
	cmd.Flags().StringVar(&c.plugin, "via-plugin", "", "leave the rendering to the generator plugin whose ConfigMap has this `NAME`")
	cmd.Flags().StringVar(&c.outDir, "out-dir", "", "write a file for each set into `DIR`, and remove the exports whose original is gone")
	cmd.Flags().BoolVar(&c.check, "check", false, "write nothing, and fail if --out-dir does not hold the current exports")
	cobra.CheckErr(cmd.Flags().MarkHidden("argocd"))
	complete(cmd, "via-plugin", cobra.NoFileCompletions)
	complete(cmd, "out-dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))

	cmd.PreRunE = func(cmd *cobra.Command, paths []string) error {
		c.paths = paths
		switch {
		case flags.argoCD:
			return errors.New("--argocd refuses the additions that export is there to rewrite")
		case cmd.Flags().Changed("via-plugin") && len(validation.IsDNS1123Subdomain(c.plugin)) > 0:
			return fmt.Errorf("--via-plugin %q: want the name of a ConfigMap, such as appset", c.plugin)
		case c.outDir == "" && (c.check || cmd.Flags().Changed("out-dir")):
			return errors.New("name the folder of the exports with --out-dir")
		}
		return nil
	}
	cmd.RunE = flags.run(func(j *job) {
		c.job = j
		j.config.ArgoCD = &flags.argoCD // The project file's setting is for other subcommands.
		j.readAsWritten()
		exports := c.exportSets()
		switch {
		case c.Failed() && c.outDir != "" && (c.Has(diag.NoApplicationSet) || len(c.project.Absent()) > 0):
			c.addAll(c.folder(len(exports) == 0).Orphans(c.ctx))
		case c.Failed():
		case c.outDir != "":
			c.AddError(c.updateFolder(exports))
		default:
			c.output(j.stdout, func(w *bufio.Writer) error { return c.print(w, exports) })
		}
	})
	return cmd
}

func (c *exportCall) exportSets() (exports []outdir.Export) {
	warned := map[string]bool{}
	c.eachSet(func(set *project.Set) error {
		if c.isEarlierExport(set) {
			return nil
		}
		if set.Source == "" && !warned[set.File] {
			warned[set.File] = true
			c.warnOfOtherKinds(set)
		}
		set.Namespace = cmp.Or(set.WrittenNamespace, c.config.Namespace) // Whatever applies the export gives it the same again.
		body, err := c.exportSet(set)
		exports = append(exports, outdir.Export{
			Installation: set.Installation, Namespace: set.Namespace, Name: set.Name,
			Origin: c.originOf(cmp.Or(set.Source, set.File)), At: set.Position("metadata", "name"), Body: body,
		})
		return err
	})
	c.requireWholeProject()
	if len(exports) == 0 && !c.Failed() {
		c.Add(&diag.Diagnostic{
			Severity: diag.Error, Code: diag.NoApplicationSet, Message: "there is nothing to export: each ApplicationSet that was found is an export",
		})
	}
	return exports
}

// exportSet returns the rewritten set, with its keys in the order of the original.
func (c *exportCall) exportSet(set *project.Set) (string, error) {
	var rewritten *api.ApplicationSet
	var err error
	if c.plugin == "" {
		rewritten, err = export.Rewrite(c.ctx, set.ApplicationSet, set.Options...)
	} else {
		rewritten, err = export.ViaPlugin(c.ctx, set.ApplicationSet, c.plugin, set.Options...)
	}
	if err != nil {
		return "", err
	}
	plain, err := encode.Plain(rewritten)
	if err != nil {
		return "", err
	}
	return encode.Text(encode.YAML, encode.OrderLike(set.Node(), plain))
}

// originOf returns a file, overlay or chart as a path from the top of the repository.
func (c *exportCall) originOf(name string) string { return filepath.ToSlash(c.project.RepoPath(name)) }

// isEarlierExport reports whether a search has found an export, which is not to be exported again.
func (c *exportCall) isEarlierExport(set *project.Set) bool {
	if slices.ContainsFunc(c.paths, func(path string) bool { return nameOf(path) == set.File }) {
		return false
	}
	if set.Origin != nil && outdir.IsExport(set.Origin.Text) {
		return true
	}
	// A folder that holds what is searched also holds the originals.
	holdsOriginals := slices.ContainsFunc(c.searched(), func(path string) bool { return userfile.Within(c.outDir, path) })
	return c.outDir != "" && !holdsOriginals && userfile.Within(c.outDir, set.File)
}

func (c *exportCall) searched() []string {
	if len(c.paths) == 0 {
		return []string{filepath.Dir(c.project.File)}
	}
	return c.paths
}

// folder describes --out-dir. An overlay or a chart is known to have no set left
// only if the plan gets all the exports.
func (c *exportCall) folder(getsAllExports bool) outdir.Exports {
	folder := outdir.Exports{
		Dir: c.outDir, Root: c.project.Root, Limits: c.limits(), Check: c.check, Searched: c.paths,
		HasProjectFile: c.project.File != "", IgnoresProjectFile: c.config.NoProjectFile, Only: c.config.Installation,
		Notice: func(d *diag.Diagnostic) { c.warn(nil, d) },
	}
	for _, failure := range c.project.Failures {
		folder.Unread = append(folder.Unread, c.originOf(cmp.Or(failure.Source, failure.File)))
	}
	if getsAllExports && len(c.paths) == 0 && folder.Only == "" {
		for _, dir := range c.project.Built {
			folder.Built = append(folder.Built, c.originOf(dir))
		}
	}
	return folder
}

// updateFolder brings --out-dir up to date or, under --check, reports what is not.
func (c *exportCall) updateFolder(exports []outdir.Export) error {
	changes, err := c.folder(true).Plan(c.ctx, exports)
	for i := 0; i < len(changes) && err == nil && !c.Failed(); i++ { // Its notices may be denied.
		err = c.replace(c.ctx, changes[i])
	}
	return err
}

// warnOfOtherKinds is for whoever applies the output in place of the file.
func (c *exportCall) warnOfOtherKinds(set *project.Set) {
	for _, resource := range set.Others() {
		c.warn(set, &diag.Diagnostic{
			Code: diag.Ignored, Position: resource.Position,
			Message: fmt.Sprintf("this %s is left out, since only ApplicationSets are exported", cmp.Or(resource.Kind, "document")),
		})
	}
}

// print writes an export once, even if several installations have it.
func (c *exportCall) print(w *bufio.Writer, exports []outdir.Export) error {
	// The plain export of one file has no header, since scripts compare it with a stored copy.
	isBare := c.plugin == "" && len(c.paths) == 1 && !isFolder(c.paths[0])
	printedFor := map[[2]string]string{}
	exports = slices.DeleteFunc(exports, func(e outdir.Export) bool {
		key := [2]string{e.Header(), e.Body}
		if installation, isPrinted := printedFor[key]; isPrinted {
			return installation != e.Installation
		}
		printedFor[key] = e.Installation
		return false
	})
	for i, e := range exports {
		if i > 0 {
			fmt.Fprint(w, encode.Separator)
		}
		if !isBare {
			fmt.Fprint(w, e.Header())
		}
		if _, err := w.WriteString(e.Body); err != nil {
			return err
		}
	}
	return nil
}
