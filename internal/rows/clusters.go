package rows

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/manifest"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/params"
)

// cluster is one of the caller's clusters, with its row.
type cluster struct {
	generator.Cluster
	row Row
}

// clusterList is the caller's clusters in the order of their Secrets' names.
type clusterList struct {
	all []cluster
	err error

	// These serve checkOmitted, for the clusters whose file leaves out labels or annotations.
	withOmissions []*cluster
	reads         func() ClusterReads
	hasWarned     bool
}

// argoCDsAnnotations are Argo CD's and kubectl's own notes on a Secret, which are no parameters.
var argoCDsAnnotations = []string{
	"argocd.argoproj.io/refresh", "argocd.argoproj.io/refresh-timestamp",
	"argocd.argoproj.io/hydrate", "argocd.argoproj.io/hydrate-timestamp",
	"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
	"kubectl.kubernetes.io/last-applied-configuration",
}

func (r *Runner) clusterRows(g *model.Generator, spec *api.ClustersGenerator, outer []Row) (rows []Row, complete bool) {
	selector, ok := r.clusterSelector(g, spec.Selector, outer)
	if !ok || !r.listClusters(g) {
		return nil, false
	}
	var selected []*cluster
	for i := range r.clusters.all {
		if c := &r.clusters.all[i]; selector.keepsCluster(c) {
			selected = append(selected, c)
		}
	}
	if len(r.clusters.withOmissions) > 0 && !r.checkOmitted(g, selector, selected) {
		return nil, false
	}
	selector.finish()

	hasLocal := false
	for _, c := range r.lastOfEachName(g, selected, outer) {
		chargeForMap(r.Run, len(c.row.Params))
		rows = append(rows, newRow(maps.Clone(c.row.Params), c.row.Source))
		hasLocal = hasLocal || c.Server == manifest.LocalServer
	}
	local := newRow(params.Map{"name": manifest.LocalCluster, "nameNormalized": manifest.LocalCluster, "server": manifest.LocalServer, "project": ""},
		"cluster "+manifest.LocalCluster)
	switch {
	case len(selector.requirements) == 0 && !hasLocal:
		rows = append(rows, local)
	case r.Drop != nil && !slices.ContainsFunc(r.clusters.all, func(c cluster) bool { return c.Server == manifest.LocalServer }):
		first := selector.requirements[0]
		r.drop(g, outer, local.Source, first.at, "the local cluster has no Secret, so any selector leaves it out, as %s does", first)
	}
	return rows, true
}

// clusterSelector also checks the selector's values, which here are those of labels.
func (r *Runner) clusterSelector(g *model.Generator, written *api.Selector, outer []Row) (*selector, bool) {
	if written != nil { // Argo CD sets this label of the selector itself.
		if _, has := written.MatchLabels[generator.SecretTypeLabel]; has {
			written.MatchLabels[generator.SecretTypeLabel] = generator.SecretTypeCluster
		}
	}
	s := r.newSelector(g, outer, written, g.At.Key("selector"), "cluster")
	for _, q := range s.requirements {
		for _, value := range q.Values {
			r.Budget.Charge(int64(10+len(value)), 0)
			if reasons := validation.IsValidLabelValue(value); len(reasons) > 0 {
				r.Log.Errorf(diag.Generator, q.at, "no label can have the value %s: %s", data.Describe(value), reasons[0])
				s.isBroken = true
			}
		}
	}
	return s, !s.isBroken
}

func (s *selector) keepsCluster(c *cluster) bool {
	return s.matches(c.row.Source, func(key string) (any, bool) {
		if key == generator.SecretTypeLabel {
			return generator.SecretTypeCluster, true
		}
		value, has := c.Labels[key]
		return value, has
	}, func() []string { return data.Keys(c.Labels) })
}

// lastOfEachName leaves out each cluster whose name a later one has too, as Argo CD does.
func (r *Runner) lastOfEachName(g *model.Generator, clusters []*cluster, outer []Row) []*cluster {
	last := make(map[string]*cluster, len(clusters))
	for _, c := range clusters {
		last[c.Name] = c
	}
	return slices.DeleteFunc(clusters, func(c *cluster) bool {
		winner := last[c.Name]
		if winner == c {
			return false
		}
		const format = "the clusters at %s and %s are both called %s, so only the second gives a row"
		args := []any{c.Server, winner.Server, data.Describe(c.Name)}
		r.drop(g, outer, c.row.Source, g.At, format, args...)
		r.ArgoCD.Varies(g.At, "which of the clusters called %s gives a row", data.Describe(c.Name))
		if r.Options.WantsNotices() {
			r.Log.Noticef(diag.SameClusterName, g.At, format, args...).Hint = "give each Secret a name of its own in its data"
		}
		return true
	})
}

// listClusters asks the caller once. It returns false if it logged an error.
func (r *Runner) listClusters(g *model.Generator) bool {
	if r.set.Inputs.Clusters == nil {
		r.missingInput(g, "the clusters", "WithClusters")
		return false
	}
	if r.clusters == nil {
		given, err := r.set.Inputs.Clusters(r.Budget.Context)
		r.clusters = &clusterList{err: err, reads: sync.OnceValue(r.ClusterReads)}
		for _, c := range given {
			r.clusters.all = append(r.clusters.all, cluster{c, clusterRow(c)})
		}
		slices.SortStableFunc(r.clusters.all, func(a, b cluster) int {
			return cmp.Compare(cmp.Or(a.SecretName, a.Name), cmp.Or(b.SecretName, b.Name))
		})
		for i, c := range r.clusters.all {
			if len(c.Omitted) > 0 {
				r.clusters.withOmissions = append(r.clusters.withOmissions, &r.clusters.all[i])
			}
		}
	}
	if r.clusters.err != nil {
		r.inputFailed(g, "the clusters cannot be listed", r.clusters.err)
	}
	return r.clusters.err == nil
}

func clusterRow(c generator.Cluster) Row {
	metadata := params.Map{}
	if len(c.Labels) > 0 {
		metadata["labels"] = maps.Clone(c.Labels)
	}
	if c.Annotations != nil { // The map is there even if all that it had is left out.
		annotations := maps.Clone(c.Annotations)
		maps.DeleteFunc(annotations, func(key, _ string) bool { return !IsParameter(key) })
		metadata["annotations"] = annotations
	}
	row := params.Map{"name": c.Name, "nameNormalized": expr.Normalize(c.Name), "server": c.Server, "project": c.Project, "metadata": metadata}
	return newRow(row, "cluster "+cmp.Or(c.Name, c.SecretName))
}

func isFlatList(spec *api.Generator) bool {
	return spec.Clusters != nil && spec.Clusters.FlatList != nil && *spec.Clusters.FlatList
}

// flatList returns the one row that holds all the others, or none unless they are complete.
func (r *Runner) flatList(g *model.Generator, clusters []Row, complete bool) []Row {
	if !complete {
		return nil
	}
	if len(clusters) > 2 || len(clusters) == 2 && clusters[1].Params["metadata"] != nil { // The local cluster is always last.
		r.Log.BeginRow("")
		r.ArgoCD.Varies(g.At.Key("flatList"), "the order of the clusters")
	}
	return []Row{{Row: r.mode.clusterList(clusters), Source: "the list of clusters"}}
}
