// Package clusterfile writes the file of clusters that a repository commits.
package clusterfile

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/manifest"
)

// An item is no Secret, so nothing that applies a repository can take it for
// one and replace the real Secret.
type item struct {
	Name        string             `yaml:"name"`
	Server      string             `yaml:"server"`
	SecretName  string             `yaml:"secretName,omitempty"`
	Project     string             `yaml:"project,omitempty"`
	Labels      map[string]string  `yaml:"labels,omitempty"`
	Annotations *map[string]string `yaml:"annotations,omitempty"` // Templates can tell an empty map from none.
	Omitted     []string           `yaml:"omitted,omitempty"`
}

// Marshal returns a sorted file with all that the clusters have.
func Marshal(clusters []generator.Cluster) []byte {
	items := make([]item, len(clusters))
	for i, c := range clusters {
		listed := item{Name: c.Name, Server: c.Server, Project: c.Project, Labels: map[string]string{}, Omitted: c.Omitted}
		if c.SecretName != c.Name {
			listed.SecretName = c.SecretName
		}
		if c.Annotations != nil {
			listed.Annotations = &c.Annotations
		}
		// Reading adds this label. The local cluster needs it, to show that it has a Secret.
		maps.Copy(listed.Labels, c.Labels)
		delete(listed.Labels, generator.SecretTypeLabel)
		if c.Server == manifest.LocalServer {
			listed.Labels[generator.SecretTypeLabel] = generator.SecretTypeCluster
		}
		items[i] = listed
	}
	slices.SortStableFunc(items, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server), cmp.Compare(a.SecretName, b.SecretName))
	})
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_, _ = encoder.Encode(items), encoder.Close() // Strings always encode.
	return text.Bytes()
}

var emptyList = regexp.MustCompile(`"?items"?: *\[\]`)

// CheckPiped fails for a List with no items. kubectl prints one when it is refused too,
// and a pipe hides its status, so that the whole fleet would seem to be gone.
func CheckPiped(name string, content []byte, clusters []generator.Cluster) error {
	if len(clusters) > 0 || !emptyList.Match(content) {
		return nil
	}
	return &diag.Diagnostic{
		Severity: diag.Error, Code: diag.Input, Position: diag.Position{File: name},
		Message: "the List has no items, which kubectl also prints when it fails", Hint: "if there is no cluster but in-cluster, pass [] instead",
	}
}
