package inventory

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/appset/appset"
	"github.com/appset/appset/generator"
)

type clustersByInstallation map[string][]generator.Cluster

const secretTypeRepository = "repository"

func secretType(fields map[string]any) string {
	kind, _, _ := unstructured.NestedString(fields, "metadata", "labels", generator.SecretTypeLabel)
	return kind
}

// secretValue returns a Secret's value for a key. As in Kubernetes, stringData wins over data.
func secretValue(fields map[string]any, key string) string {
	if text, found, _ := unstructured.NestedString(fields, "stringData", key); found {
		return text
	}
	encoded, _, _ := unstructured.NestedString(fields, "data", key)
	decoded, _ := base64.StdEncoding.DecodeString(encoded) // Kubernetes refuses a Secret for which this fails.
	return string(decoded)
}

// addRepository notes a repository's Secret, if it names a project.
func (in *Installation) addRepository(fields map[string]any) {
	project, url := secretValue(fields, "project"), secretValue(fields, "url")
	if project == "" || url == "" {
		return
	}
	if in.ProjectRepos == nil {
		in.ProjectRepos = map[string][]string{}
	}
	in.ProjectRepos[project] = append(in.ProjectRepos[project], url)
}

// collectObjects hands each installation its AppProjects and settings, and lists the
// clusters. A Secret that only lies in a file may be an example, and is not the fleet.
func (b *builder) collectObjects(inv *Inventory) {
	inv.clusters, inv.secretHolders = clustersByInstallation{}, map[[2]string]Kind{}
	for n := range inv.All() {
		for _, o := range n.objects {
			switch in := o.installation; {
			case o.Kind == "AppProject":
				in.Projects = append(in.Projects, o)
			case o.Kind == "ConfigMap":
				in.Config = append(in.Config, o)
			case secretType(o.Fields) == secretTypeRepository:
				in.addRepository(o.Fields)
			case o.IsDeployed && b.Depth == Tree && secretType(o.Fields) == generator.SecretTypeCluster:
				text, _ := json.Marshal(o.Fields)                 // It has come from YAML.
				clusters, _ := appset.ParseClusters(o.File, text) // Argo CD passes over one that it cannot read.
				for _, c := range clusters {
					if secret := [2]string{in.Name, c.SecretName}; c.Server != "" && inv.secretHolders[secret] == "" {
						inv.secretHolders[secret] = n.Kind
						inv.clusters[in.Name] = append(inv.clusters[in.Name], c)
					}
				}
			}
		}
	}
}

// compareClusters lists the clusters that are lost since the base, and adds those that are kept all the same.
func (b *builder) compareClusters(inv *Inventory) {
	if b.Base == nil {
		return
	}
	for name, clusters := range b.Base().clusters {
		for _, c := range clusters {
			secret := [2]string{name, c.SecretName}
			if inv.secretHolders[secret] != "" || b.Base().secretHolders[secret] != KindApplication {
				continue
			}
			inv.LostClusters = append(inv.LostClusters, c.SecretName)
			if slices.Contains(b.KeptClusters, c.SecretName) {
				inv.clusters[name] = append(inv.clusters[name], c)
			}
		}
	}
}

// droppedSinceBase names the clusters whose Secrets the base deploys and inv does not.
// A file that was made from the cluster may still list them.
func (b *builder) droppedSinceBase(inv *Inventory) map[string][]string {
	dropped := map[string][]string{}
	if b.Base == nil {
		return dropped
	}
	for name, clusters := range b.Base().clusters {
		kept := newFleet(nil, inv.clusters[name], nil)
		for _, c := range clusters {
			if !kept.isKnown[c.Name] {
				dropped[name] = append(dropped[name], c.Name)
			}
		}
	}
	return dropped
}

// hasUsed reports whether this round has already had these clusters wherever they matter.
// They also name the destinations, which an installation that no set has asked learns here.
func (b *builder) hasUsed(clusters clustersByInstallation, dropped map[string][]string) bool {
	for name, in := range b.installations {
		if reflect.DeepEqual(in.deployed, clusters[name]) && slices.Equal(in.dropped, dropped[name]) {
			continue
		}
		if in.wasAsked.Load() || len(b.installations) > len(b.settings) {
			return false
		}
		in.setClusters(clusters[name], dropped[name])
	}
	return true
}
