package export

import (
	"slices"
	"strings"

	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/run"
)

// checkRepositoryAdditions refuses what takes more of a repository than Argo CD's
// rows have. The plugin can add the address and the revision of an originParam,
// which are in the manifest, but neither the commit nor the files of layers.
func (e *exporter) checkRepositoryAdditions() {
	for g := range model.Walk(e.generators) {
		if !readsRepository(g.Kind) {
			continue
		}
		if g.Written["layers"] != nil {
			e.refuseLayers(g.At.Key("layers").OnKey())
		}
		version := "commit"
		if g.Kind == "oci" {
			version = "digest"
		}
		if origin, _ := g.Written["originParam"].(string); origin != "" && (expr.Has(origin) || e.mayRead(g, origin+"."+version)) {
			e.refuse(g.At.Key("originParam").OnKey(), "the set may read %s.%s, which Argo CD does not tell the plugin", origin, version).
				Hint = "read only " + origin + ".repoURL and " + origin + ".revision, each by its name"
		}
	}
}

// mayRead reports whether anything in the set may read a parameter of a generator,
// by its dotted name or as a part of a larger value.
func (e *exporter) mayRead(g *model.Generator, name string) bool {
	names := []string{name}
	for ; g != nil; g = g.Parent {
		if prefix, _ := g.Entry["prefix"].(string); prefix != "" {
			name = prefix + "." + name
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(e.namesRead(), func(read string) bool {
		return read == "" || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name+".", read+".") })
	})
}

// namesRead returns the parameters of the set's expressions, selectors and merge
// keys. The name "" stands for the whole row.
func (e *exporter) namesRead() (names []string) {
	quiet := run.New(e.Budget.Context, e.Run.Options) // The set has been run, so its problems are known.
	set := model.New(e.set, e.Options.Inputs, quiet)
	if set == nil {
		return []string{""}
	}
	for _, program := range slices.Concat(set.TemplatePrograms(quiet), set.GeneratorPrograms(quiet)) {
		for _, reference := range program.References() {
			names = append(names, reference.Name)
		}
	}
	for g := range model.Walk(e.generators) {
		selector, _ := g.Entry["selector"].(map[string]any)
		labels, _ := selector["matchLabels"].(map[string]any)
		requirements, _ := selector["matchExpressions"].([]any)
		mergeKeys, _ := g.Written["mergeKeys"].([]any)
		names = append(names, data.Keys(labels)...)
		for _, requirement := range requirements {
			object, _ := requirement.(map[string]any)
			names = append(names, data.Text(object["key"]))
		}
		for _, key := range mergeKeys {
			names = append(names, data.Text(key))
		}
	}
	return names
}
