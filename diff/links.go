package diff

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/appset/appset/source"
)

// This file relates the listed resources to one another: a new hash, a move and a Namespace that goes.

// hashedName matches the name of a ConfigMap or Secret that Kustomize has generated.
var hashedName = regexp.MustCompile(`^(.+)-[245-9b-dfghkmt]{10}$`)

// linkNewHashes finds the generated ConfigMaps and Secrets that only get a new name.
func (d *deployment) linkNewHashes(resources []Resource, before, after map[source.ID]*source.Resource) {
	stemOf := func(r *Resource) source.ID {
		if m := hashedName.FindStringSubmatch(r.Name); m != nil && r.Group == "" && (r.Kind == "ConfigMap" || r.Kind == "Secret") && !d.isDeleted {
			return source.ID{Kind: r.Kind, Namespace: r.Namespace, Name: m[1]}
		}
		return source.ID{}
	}
	removed := map[source.ID]*Resource{}
	for i := range resources {
		r, stem := &resources[i], stemOf(&resources[i])
		switch old := removed[stem]; {
		case stem.Name == "":
		case r.Action == Remove:
			removed[stem] = r
		case r.Action == Create && old != nil && old.cluster == r.cluster:
			old.ReplacedBy, r.Replaces = r.Name, old.Name
			r.Fields = slices.DeleteFunc(resourceFields(before[old.id()].Object, after[r.id()].Object), func(f Field) bool { return f.Path == "metadata.name" })
		}
	}
}

func (r *Resource) id() source.ID {
	return source.ID{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// A liveID tells a resource from those of all clusters.
type liveID struct {
	cluster string
	source.ID
}

// markMoves says which removed resources another Application, or the same one anew, will create.
func (c *comparison) markMoves() {
	creators := map[liveID]string{}
	for _, r := range c.report.Resources {
		if r.Action == Create {
			creators[liveID{r.cluster, r.id()}] = r.Application
		}
	}
	for i := range c.report.Resources {
		r := &c.report.Resources[i]
		switch creator := creators[liveID{r.cluster, r.id()}]; {
		case r.Action != Remove || creator == "":
		case creator == r.Application && r.Fate.goes():
			r.Reason += ", and then created anew"
		case r.Fate.goes():
			r.Reason = fmt.Sprintf("moves from %s to %s, and may be removed before it is adopted: %s", r.Application, creator, r.Reason)
		default:
			r.Reason = fmt.Sprintf("moves from %s to %s: %s", r.Application, creator, r.Reason)
		}
	}
}

// markEmptiedNamespaces lets no annotation and no missing finalizer save a resource whose Namespace goes.
func (c *comparison) markEmptiedNamespaces() {
	going := map[[2]string]Fate{}
	for i := range c.report.Resources {
		if r := &c.report.Resources[i]; r.Kind == "Namespace" && r.Group == "" && r.Fate.goes() {
			going[[2]string{r.cluster, r.Name}] = r.Fate
			r.Reason += ", with all that is in it"
		}
	}
	for i := range c.report.Resources {
		r := &c.report.Resources[i]
		if fate := going[[2]string{r.cluster, r.Namespace}]; fate != "" && r.Action == Remove && r.Fate != Deleted && r.Fate != fate {
			r.Fate, r.Reason = fate, "goes with its Namespace"
		}
	}
	for _, deleted := range c.onlyDeleted {
		change, namespace := &c.report.Changes[deleted.change], deleted.Application.Spec.Destination.Namespace
		if going[[2]string{deleted.Cluster(), namespace}] != "" && change.BlockedBy == "" && !change.DeletesWorkloads {
			change.DeletesWorkloads = true
			change.note("It would leave its workloads, but their Namespace is deleted.")
		}
	}
}
