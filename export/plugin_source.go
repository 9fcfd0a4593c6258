package export

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/export/internal/viaplugin"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/schema"
)

// argoCDPart returns a copy of a source without its selector, its values and the
// fields that Argo CD lacks, which the plugin applies. A flatList keeps its values, since each cluster gets them.
func argoCDPart(source *node) *node {
	part := *source
	part.selector, part.when, part.prefix = nil, nil, ""
	part.settings = maps.Clone(source.settings)
	if source.originParam() != "" {
		delete(part.settings, "originParam")
	}
	if !source.isFlatList() {
		delete(part.settings, "values")
	}
	return &part
}

// divide returns the generator that Argo CD runs for a source, and the one that
// takes its place in the plugin's set.
func (e *exporter) divide(s *split, source *node) (inArgoCD map[string]any, inPlugin *node) {
	inPlugin = &node{kind: viaplugin.SourceKind, at: source.at, settings: map[string]any{}, when: source.when, prefix: source.prefix}
	part := source
	if !s.asWritten {
		part, inPlugin.selector = argoCDPart(source), source.selector
		if values := source.values(); len(values) > 0 && !source.isFlatList() {
			inPlugin.settings["values"] = values
		}
	}
	description := describeRows(part)
	description.Row = slices.Index(s.sources, source)
	if name := source.originParam(); name != "" {
		repoURL, _ := source.settings["repoURL"].(string)
		revision, _ := source.settings["revision"].(string)
		description.Origin = &viaplugin.Origin{Param: name, RepoURL: repoURL, Revision: revision}
	}

	if !e.isGo() && readsRepository(part.kind) {
		part.settings["pathParamPrefix"] = viaplugin.PathPrefix
	}
	switch {
	case source == s.pluginRenders:
		part.settings = e.leaveToPlugin(schema.For[api.Generator]().Child(part.kind), part.settings, part.at, &description.Settings).(map[string]any)
		if len(description.Settings) == 0 { // It has no expression that Argo CD needs, but the plugin knows it by its settings.
			description.Settings = []string{""}
		}
	case e.isGo():
		part = e.portableGenerator(part)
	default:
		part = e.inGoTemplates(part)
	}
	maps.Copy(inPlugin.settings, description.Fields())
	return part.data(), inPlugin
}

// describeRows tells the plugin what it needs to read the rows of a generator from JSON.
func describeRows(n *node) (source viaplugin.Source) {
	for _, leaf := range n.leaves() {
		kind := leaf.kind
		if leaf.isFlatList() {
			kind = viaplugin.FlatList
		}
		if !slices.Contains(source.Kinds, kind) {
			source.Kinds = append(source.Kinds, kind)
		}
		prefix, _ := leaf.settings["pathParamPrefix"].(string)
		if readsRepository(leaf.kind) {
			source.PathParamPrefixes = append(source.PathParamPrefixes, prefix)
		}
		source.HasValues = source.HasValues || len(leaf.values()) > 0 && !leaf.isFlatList()
	}
	return source
}

// leaveToPlugin returns a value in which each string that has an expression reads
// the plugin's rendering of it. It appends those strings to a list.
func (e *exporter) leaveToPlugin(t *schema.Type, value any, at report.Place, list *[]string) any {
	switch v := value.(type) {
	case string:
		if !expr.Has(v) {
			break
		}
		if program := e.language.Compile(v, at, e.Run); !t.TakesText() || program != nil && program.Pipe() != expr.NoPipe {
			e.refuse(at, "in a generator that Argo CD runs, an expression gives only text")
		}
		*list = append(*list, v)
		return fmt.Sprintf("{{ index .%s.settings %d }}", viaplugin.SourceKey, len(*list)-1)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = e.leaveToPlugin(t.Child(""), item, at.Index(i), list)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range data.Keys(v) {
			name := e.leaveToPlugin(schema.For[string](), key, at.Key(key).OnKey(), list).(string)
			object[name] = e.leaveToPlugin(t.Child(key), v[key], at.Key(key), list)
		}
		return object
	}
	return value
}

// portableGenerator returns a copy of a generator whose Go templates mean the
// same to Argo CD, which is to render them.
func (e *exporter) portableGenerator(n *node) *node {
	if n.hasExpressions() || n.kind == "merge" {
		for _, leaf := range n.leaves() {
			e.noteRows(leaf.kind, leaf.settings, leaf.at)
		}
	}
	model.EachExpression(n.values(), n.at.Key("values").Join, func(source string, at report.Place) {
		if program := e.language.Compile(source, at, e.Run); program != nil && program.Mutates {
			e.refuse(at, "Argo CD must render this value itself, and a function such as set would then change the row for the templates too")
		}
	})
	copied := *n
	copied.settings, copied.children = maps.Clone(n.settings), nil
	e.rewriteSettings(n.kind, copied.settings, n.at, n.hasOuterRows)
	for _, child := range n.children {
		copied.children = append(copied.children, e.portableGenerator(child))
	}
	return &copied
}

const migrateHint = "rewrite the set for Go templates first, with appset migrate"

// inGoTemplates returns a copy of a generator with placeholders that gives the same
// rows under Go templates. Only a merge or a flatList has anything to change.
func (e *exporter) inGoTemplates(n *node) *node {
	copied := *n
	copied.settings, copied.children = maps.Clone(n.settings), nil
	if values := n.values(); model.HasExpression(values) {
		copied.settings["values"] = e.clusterValuesInGoTemplates(n)
	}
	if i := dottedMergeKey(n.settings); i >= 0 {
		e.refuse(n.at.Key("mergeKeys").Index(i), "Argo CD must run this merge with goTemplate, where it does not look into a row for a dotted key").
			Hint = "merge by a parameter that has no dot, or override only with lists"
	}
	for _, child := range n.children {
		if !mergesAlikeInBothModes(child) {
			e.refuse(child.at.OnKey(), "Argo CD must run this merge with goTemplate, where these rows may merge in another way").Hint = migrateHint
		}
		copied.children = append(copied.children, e.inGoTemplates(child))
	}
	return &copied
}

// mergesAlikeInBothModes reports whether a generator's rows are known to have only
// strings, in objects that are nested alike. Other rows merge by dotted name under
// placeholders, and deeply under Go templates.
func mergesAlikeInBothModes(n *node) bool {
	switch n.kind {
	case "clusters":
		return !n.isFlatList()
	case "scmProvider", "clusterDecisionResource":
		return true
	case "list":
		elements, _ := n.settings["elements"].([]any)
		return n.settings["elementsYaml"] == nil && !slices.ContainsFunc(elements, func(element any) bool {
			row, _ := element.(map[string]any)
			for key, value := range row {
				if _, isString := value.(string); !isString || strings.Contains(key, ".") || key == "metadata" || key == "values" {
					return true
				}
			}
			return len(row) == 0
		})
	}
	return false
}

var clusterParameter = regexp.MustCompile(`^(?:(name|nameNormalized|server|project)|metadata\.(labels|annotations)\.(.+))$`)

// clusterValuesInGoTemplates rewrites the placeholders in the values of a clusters
// generator, whose rows are the only ones with names that are known beforehand.
func (e *exporter) clusterValuesInGoTemplates(n *node) map[string]any {
	values := map[string]any{}
	for _, key := range data.Keys(n.values()) {
		text, _ := n.values()[key].(string)
		exact := n.kind == "clusters" && !expr.Has(placeholder.ReplaceAllString(text, ""))
		values[key] = placeholder.ReplaceAllStringFunc(text, func(written string) string {
			match := clusterParameter.FindStringSubmatch(strings.Trim(written, "{} \t"))
			switch {
			case match == nil || strings.ContainsAny(written, "|\n"):
				exact = false
				return written
			case match[1] != "":
				return "{{ ." + match[1] + " }}"
			}
			// A placeholder stays as it is written if the cluster lacks the key.
			return fmt.Sprintf(`{{ $text := %s }}{{ range $key, $value := index (or (index . "metadata") dict) %q }}`+
				`{{ if eq $key %q }}{{ $text = $value }}{{ end }}{{ end }}{{ $text }}`, strconv.Quote(written), match[2], match[3])
		})
		if !exact && expr.Has(text) || strings.Contains(text, "{{{") {
			e.refuse(n.at.Key("values").Key(key), "Argo CD must render this value with goTemplate, "+
				"and only the parameters of a cluster can be rewritten for that").Hint = migrateHint
		}
	}
	return values
}
