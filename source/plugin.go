package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
)

// addPlugin records the files that a plugin is likely to read: its folder, what a
// kustomization or a chart there refers to, and what its own settings name.
func (l *loader) addPlugin(at folder, plugin *api.Plugin) {
	problems, notices, jobs, inputs := len(l.Problems), len(l.Notices), len(l.jobs), len(l.Inputs)
	if at.tree != nil {
		wasLocalOnly := l.localOnly
		l.localOnly = true
		switch detectTool(at) {
		case Kustomize:
			l.addKustomize(at, &api.Kustomize{})
		case Helm:
			l.addHelm(at, &api.Helm{})
		}
		l.localOnly = wasLocalOnly
		l.addFolderInputs(at.tree, at.dir)
		for _, word := range wordsOf(plugin) {
			if file := findFile(at.tree, at.dir, word); file != "" {
				l.read(at.tree, file, Other)
			}
		}
	}
	for i := inputs; i < len(l.Inputs); i++ {
		l.Inputs[i].Role = Other
	}
	l.Problems, l.Notices, l.jobs = l.Problems[:problems], l.Notices[:notices], l.jobs[:jobs]
	name := "a plugin"
	if plugin.Name != "" {
		name = "the plugin " + plugin.Name
	}
	l.fail(NeedsPlugin, diag.Position{}, "it is rendered by %s, which runs only beside Argo CD", name).Field += ".plugin"
}

// wordsOf splits a plugin's variables and parameters, which may be lists or a program's arguments.
func wordsOf(plugin *api.Plugin) []string {
	var texts []string
	for _, variable := range plugin.Env {
		texts = append(texts, variable.Value)
	}
	for _, p := range plugin.Parameters {
		texts = slices.Concat(texts, []string{*cmp.Or(p.String, new(string))}, p.Array, slices.Sorted(maps.Values(p.Map)))
	}
	return strings.FieldsFunc(strings.Join(texts, " "), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;="'`, r) })
}
