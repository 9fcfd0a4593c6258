package overlay

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/outline"
)

// patchedSets are the sets of one file, in one overlay that builds them.
type patchedSets struct {
	*repository
	names []string
	// inputs has the folders and the files of resources that the overlay leads to.
	inputs map[string]bool
}

// dependentIn says how a folder's kustomization depends on the template language of the sets, or returns "".
func (s patchedSets) dependentIn(dir string) string {
	// The patches of a component apply to the resources of whoever uses it.
	components := s.reach(dir, func(k *kustomization) []string { return k.Components }, map[string]bool{})
	for _, owner := range slices.Sorted(maps.Keys(components)) {
		for _, p := range s.patchesOf(owner) {
			if s.isCopiedBy(p) {
				return s.kustomizations[owner].file + " copies from this set with a replacement"
			}
			if what := s.dependence(owner, p); what != "" {
				return s.kustomizations[owner].file + " patches this set with " + what
			}
		}
	}
	return ""
}

// dependentParent is like dependentIn, for what a parent adds to a folder's kustomization.
func (s patchedSets) dependentParent(p parent, dir string) string {
	if p.dir != "" && p.dir != dir {
		return ""
	}
	if p.isTemplate {
		return p.file + " may patch this set with placeholders"
	}
	for _, added := range p.Patches {
		if what := s.dependence(dir, added); what != "" {
			return p.file + " patches this set with " + what
		}
	}
	s.inputs = maps.Clone(s.inputs)
	for _, component := range p.Components {
		s.reach(path.Join(dir, component), (*kustomization).includes, s.inputs)
		if reason := s.dependentIn(path.Join(dir, component)); reason != "" {
			return reason
		}
	}
	return ""
}

// isCopiedBy reports whether a replacement may carry an expression of the sets elsewhere.
func (s patchedSets) isCopiedBy(p patch) bool {
	return strings.HasPrefix(p.Source.FieldPath, "spec") && p.Source.mayMatch(s.names)
}

// mayCopyPlaceholders reports whether a replacement's value may have any. It looks at the resources
// of the source's kind, and at all that generates or patches resources.
func (s patchedSets) mayCopyPlaceholders(p patch) bool {
	if p.SourceValue != "" {
		return strings.Contains(p.SourceValue, "{{")
	}
	var texts []string
	for name := range s.inputs {
		k := s.kustomizations[name]
		if k == nil {
			texts = append(texts, slices.DeleteFunc(documents(s.read(name)), func(document string) bool {
				isOtherSet := outline.DeclaresSet(document) && p.Source.Kind != "" && p.Source.Kind != api.ApplicationSetKind
				return isOtherSet || !strings.Contains(document, p.Source.Kind)
			})...)
			continue
		}
		texts = append(texts, s.read(k.file))
		for _, file := range s.dataFiles(name) {
			texts = append(texts, s.read(path.Join(name, file)))
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "{{") })
}

// dataFiles returns the files from which a folder's kustomization generates or patches resources.
func (r *repository) dataFiles(dir string) (files []string) {
	k := r.kustomizations[dir]
	for _, generator := range slices.Concat(k.ConfigMapGenerator, k.SecretGenerator) {
		for _, entry := range slices.Concat(generator.Envs, generator.Files) {
			files = append(files, entry[strings.Index(entry, "=")+1:]) // It may be KEY=FILE.
		}
	}
	for _, p := range r.patchesOf(dir) {
		files = append(files, p.Path)
	}
	return files
}

// dependence says what in a patch depends on the template language of the sets, or returns "".
func (s patchedSets) dependence(dir string, p patch) string {
	for _, target := range p.Targets {
		if !target.Select.mayMatch(s.names) {
			continue
		}
		if target.Options.Delimiter != "" || changesRows(strings.Join(target.FieldPaths, " ")) || s.mayCopyPlaceholders(p) {
			return "a replacement"
		}
	}
	text := p.Patch
	if p.Path != "" {
		text = s.read(path.Join(dir, p.Path))
	}
	for _, document := range documents(text) {
		var value any
		_ = yaml.Unmarshal([]byte(document), &value) // Kustomize fails on such a patch either way.
		object, _ := value.(map[string]any)
		kind, _, _ := unstructured.NestedString(object, "kind")
		name, _, _ := unstructured.NestedString(object, "metadata", "name")
		written := fmt.Sprint(value) // This has no comments, and no braces of the syntax.
		switch {
		case !cmp.Or(p.Target, &selector{kind, name}).mayMatch(s.names):
		case strings.Contains(written, "{{"):
			return "placeholders"
		case changesRows(written):
			return "other generators or settings"
		}
	}
	return ""
}

// changesRows reports whether a patch may give the set rows that the migration has not checked.
func changesRows(text string) bool {
	return strings.Contains(text, "generators") || strings.Contains(text, "goTemplate")
}

// mayMatch allows for the prefixes and suffixes that a base may have added to the names.
func (s *selector) mayMatch(names []string) bool {
	matches := func(pattern, text string) bool {
		matched, err := regexp.MatchString("^(?:"+pattern+")$", text)
		return pattern == "" || matched || err != nil
	}
	isPattern := strings.ContainsAny(s.Name, `*+?[(|\`)
	return matches(s.Kind, api.ApplicationSetKind) &&
		slices.ContainsFunc(names, func(name string) bool { return isPattern || matches(s.Name, name) || strings.Contains(s.Name, name) })
}
