package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/clusterfile"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/project"
)

func newClustersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clusters [FILE|-...]",
		Short: "Print a file of clusters that is safe to commit",
		Long: `Read Argo CD's cluster Secrets, or the output of 'argocd cluster list -o json',
and print a sorted file of clusters with no credentials, for --clusters or the
project file. With no FILE it reads standard input.

Any annotation may be a credential. So the file keeps only those that the sets of
the repository around the current folder read, and those that --annotation names.`,
		Example: `  kubectl -n argocd get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml |
    appset clusters > .appset/clusters.yaml
  argocd cluster list -o json | appset clusters --annotation 'addons_*' > .appset/clusters.yaml`,
		ValidArgsFunction: completeManifests,
	}
	var filter project.ClusterFilter
	cmd.Flags().StringArrayVar(&filter.Annotations, "annotation", nil, "also keep the annotations whose keys match a `GLOB` (repeatable)")
	complete(cmd, "annotation", cobra.NoFileCompletions)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			paths = []string{stdinPath}
		}
		r := newReport(cmd.ErrOrStderr())
		var clusters []generator.Cluster
		for _, path := range paths {
			more, err := readClusters(path, cmd.InOrStdin(), appset.WithWarnings(r.Add))
			clusters = append(clusters, more...)
			r.AddError(err)
		}
		if r.Failed() {
			return r.finish()
		}
		ctx, stop := interruptible(cmd.Context(), 0)
		defer stop()
		filter.Sets = repositorySets(ctx, r)
		file, notices, err := filter.Marshal(clusters)
		r.addAll(notices)
		r.AddError(cmp.Or(context.Cause(ctx), err))
		if !r.Failed() {
			r.outputBytes(cmd.OutOrStdout(), file)
		}
		return r.finish()
	}
	return cmd
}

// repositorySets returns the sets that can be read in the repository around the
// current folder. It searches no other kind of folder, which could be a whole disk.
func repositorySets(ctx context.Context, r *report) (sets []*api.ApplicationSet) {
	if top, _, err := gitrepo.WorkTree(ctx, "."); top == "" && err == nil && project.Find(".") == "" {
		return nil
	}
	// The shell may just have emptied the project's own file of clusters.
	p, _ := project.Load(ctx, project.Config{Clusters: []string{stdinPath}, Stdin: strings.NewReader("[]")})
	if len(p.Failures) > 0 {
		r.Add(&diag.Diagnostic{
			Severity: diag.Notice, Code: diag.PassedOver, Hint: "appset validate says why",
			Message: "some of the repository could not be read, so annotations that its sets need may be left out",
		})
	}
	for _, set := range p.Sets {
		sets = append(sets, set.ApplicationSet)
	}
	return sets
}

func readClusters(path string, in io.Reader, options ...appset.Option) ([]generator.Cluster, error) {
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return nil, userfile.Error(nameOf(path), err)
		}
		defer file.Close()
		in = file
	}
	// With one byte more than the limit, parsing says that it is exceeded.
	content, err := io.ReadAll(io.LimitReader(in, appset.DefaultLimits().InputBytes+1))
	if err != nil {
		return nil, userfile.Error(nameOf(path), err)
	}
	clusters, err := appset.ParseClusters(nameOf(path), content, options...)
	if path == stdinPath && err == nil {
		err = clusterfile.CheckPiped(nameOf(path), content, clusters)
	}
	return clusters, err
}
