package overlay

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// A parent is a source's kustomize settings, which Argo CD adds to the kustomization of its path.
// It may lie in an Application, a set, a chart's values, an override file or the project file.
type parent struct {
	file string
	// dir is empty if the path is not known, and may be any.
	dir string
	// isTemplate is true for a file that seems to patch sets, and is no YAML until Helm has rendered it.
	isTemplate bool

	Patches    []patch
	Components []string
}

var patchesSets = regexp.MustCompile(`(?s)\bpatches:.*\bkind: *["']?ApplicationSet\b`)

// parentsIn returns the kustomize settings at any depth of a file.
func parentsIn(file, text string) (parents []parent) {
	if !strings.Contains(text, "kustomize") || !strings.Contains(text, "patches") && !strings.Contains(text, "components") {
		return nil
	}
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				walk(element)
			}
		case map[string]any:
			if value["kustomize"] != nil {
				parents = append(parents, parentOf(file, value))
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(value[key])
			}
		}
	}
	for _, document := range documents(text) {
		var value any
		if yaml.Unmarshal([]byte(document), &value) != nil && patchesSets.MatchString(document) {
			parents = append(parents, parent{file: file, isTemplate: true})
		}
		walk(value)
	}
	return parents
}

func parentOf(file string, source map[string]any) parent {
	p := parent{file: file}
	settings, _ := json.Marshal(source["kustomize"]) // It has come from YAML.
	_ = json.Unmarshal(settings, &p)                 // A field of the wrong type leaves the others filled.
	switch dir, _ := source["path"].(string); {
	case strings.HasPrefix(path.Base(file), ".argocd-source"):
		p.dir = path.Dir(file)
	case dir == "" || strings.Contains(dir, "{{"):
	case path.Base(file) == ".appset.yaml":
		p.dir = path.Join(path.Dir(file), dir)
	default:
		p.dir = path.Clean(dir)
	}
	return p
}
