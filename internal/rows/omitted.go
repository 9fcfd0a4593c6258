package rows

import (
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/schema"
)

// The parameters of a cluster that its file may omit start with one of these.
const (
	LabelPrefix      = "metadata.labels."
	AnnotationPrefix = "metadata.annotations."
)

// ClusterReads is what a set may read of its clusters' labels and annotations.
type ClusterReads struct {
	// Named has the parameters that the set spells out, such as metadata.labels.env.
	Named map[string]bool
	// These say that the set takes a whole map, or computes a key of it.
	AllLabels, AllAnnotations bool
}

// ClusterReads looks at the set's text, and runs no generator.
func (r *Runner) ClusterReads() ClusterReads {
	reads := ClusterReads{Named: map[string]bool{}}
	var names []string
	hasClusters, wholeRows := false, []string{""}
	for g := range model.Walk(r.set.Generators) {
		settings, _ := g.Settings.Data.(map[string]any)
		keys, _ := settings["mergeKeys"].([]any)
		for _, key := range keys {
			names = append(names, data.Text(key))
		}
		if g.Kind != "clusters" {
			continue
		}
		hasClusters = true
		if settings["flatList"] != nil { // A loop over the list may read anything of its items.
			wholeRows = append(wholeRows, "clusters")
		}
		written, _ := settings["selector"].(map[string]any)
		selector := schema.Decode[api.Selector](written)
		for key := range selector.MatchLabels {
			names = append(names, LabelPrefix+key)
		}
		for _, q := range selector.MatchExpressions {
			names = append(names, LabelPrefix+q.Key)
		}
	}
	if !hasClusters {
		return reads
	}
	for _, ref := range r.references() {
		names = append(names, ref.Name)
	}
	for _, name := range names {
		// A cluster's row may lie below another name, as with a prefix.
		_, below, isMetadata := strings.Cut("."+name+".", ".metadata.")
		switch {
		case slices.Contains(wholeRows, name), isMetadata && below == "":
			reads.AllLabels, reads.AllAnnotations = true, true
		case below == "labels.":
			reads.AllLabels = true
		case below == "annotations.":
			reads.AllAnnotations = true
		case isMetadata:
			reads.Named["metadata."+strings.TrimSuffix(below, ".")] = true
		}
	}
	return reads
}

// IsParameter is false for the annotations that no template can see.
func IsParameter(annotation string) bool { return !slices.Contains(argoCDsAnnotations, annotation) }

// checkOmitted logs each read of something that a cluster has and its file leaves
// out, since the set would take that for absent. It returns false for an error.
func (r *Runner) checkOmitted(g *model.Generator, s *selector, selected []*cluster) bool {
	const hint = "write the file again with appset clusters, which keeps what the repository's sets read and what --annotation names"
	fail := func(c *cluster, name string) bool {
		r.stateOf(g).inputFailed = true
		r.Log.Errorf(diag.MissingInput, g.At, "the set reads %s, which was left out of the file for the cluster %s", data.Describe(name), data.Describe(c.Name)).Hint = hint
		return false
	}
	for _, c := range r.clusters.withOmissions {
		r.Budget.Charge(int64(len(c.Omitted)*len(s.requirements)), 0)
		for _, q := range s.requirements {
			if slices.Contains(c.Omitted, LabelPrefix+q.Key) {
				return fail(c, LabelPrefix+q.Key)
			}
		}
	}
	for _, c := range selected {
		r.Budget.Charge(int64(len(c.Omitted)), 0)
		for _, name := range c.Omitted {
			reads := r.clusters.reads()
			isLabel := strings.HasPrefix(name, LabelPrefix)
			switch {
			case reads.Named[name]:
				return fail(c, name)
			case !r.clusters.hasWarned && (isLabel && reads.AllLabels || !isLabel && reads.AllAnnotations):
				r.clusters.hasWarned = true
				r.Log.Warnf(diag.MissingInput, g.At, "the set may read %s, which was left out of the file for the cluster %s", data.Describe(name), data.Describe(c.Name)).
					Hint = "it reads a whole map or computes a key; " + hint
			}
		}
	}
	return true
}
