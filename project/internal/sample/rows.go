package sample

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/params"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

// Row invents a row that passes a generator's labels, filters and selector. The
// library derives the slugs and the short commit IDs.
func (r Repository) Row(g api.Generator) params.Map {
	row := params.Map{}
	switch {
	case g.PullRequest != nil:
		filter := firstOf(g.PullRequest.Filters)
		row = params.Map{
			"number": "1", "author": word, "head_sha": commit,
			"title": passing(filter, "titleMatch", word), "branch": passing(filter, "branchMatch", word),
			"target_branch": passing(filter, "targetBranchMatch", "main"),
			"labels":        requiredLabels(g.PullRequest.GitHub, g.PullRequest.GitLab, g.PullRequest.Gitea, g.PullRequest.AzureDevOps),
		}
	case g.SCMProvider != nil:
		filter := params.Map{}
		for _, f := range slices.Backward(g.SCMProvider.Filters) {
			maps.Copy(filter, f)
		}
		name := passing(filter, "repositoryMatch", word)
		row = params.Map{
			"organization": word, "repository": name, "repository_id": "1", "url": "https://git.example.com/" + word + "/" + name + ".git",
			"branch": passing(filter, "branchMatch", "main"), "sha": commit, "labels": passing(filter, "labelMatch", ""),
		}
	case g.ClusterDecisionResource != nil:
		row = params.Map{"name": word, "server": "https://" + word + ".example.com"}
	}
	selected, _ := requirementsOf(g.Selector).labels()
	for key, value := range selected {
		if _, isList := row[key].([]any); !isList {
			row[key] = value
		}
	}
	return row
}

func firstOf(filters []map[string]any) map[string]any {
	if len(filters) == 0 {
		return nil
	}
	return filters[0]
}

// passing returns a value that a filter's regular expression matches.
func passing(filter map[string]any, key, otherwise string) string {
	expression, _ := filter[key].(string)
	return cmp.Or(matching(expression), otherwise)
}

func requiredLabels(providers ...map[string]any) []any {
	all := []any{}
	for _, settings := range providers {
		labels, _ := settings["labels"].([]any)
		all = append(all, labels...)
	}
	return all
}

// builtIn holds the parameters that the library gives, or that another
// generator gives later.
var builtIn = []string{"values", "generator", "metadata"}

// AddMissing gives row each parameter that a set reads and none of its rows has.
func (r Repository) AddMissing(row params.Map, set *api.ApplicationSet, rows []params.Map) {
	hasGit := slices.ContainsFunc(generators.All(set), func(g api.Generator) bool { return g.Git != nil })
	refs := references(set)
	for _, g := range generators.All(set) {
		if g.Merge != nil {
			rows = nil // an override that matches no row is missing from them, key and all
			for _, key := range g.Merge.MergeKeys {
				refs = append(refs, reference{path: []string{key}})
			}
		}
	}
	given := maps.Clone(row)
	for _, ref := range refs {
		name := ref.path[0]
		first, _, _ := strings.Cut(strings.ReplaceAll(name, "[", "."), ".")
		has := func(other params.Map) bool { return other[name] != nil || params.Flatten(other)[name] != nil }
		if !slices.Contains(builtIn, first) && (!hasGit || first != "path") && !has(given) && !slices.ContainsFunc(rows, has) {
			row[name] = r.fill(row[name], ref.path[1:], ref)
		}
	}
}

// fill returns value with the rest of a reference's path built below it.
func (r Repository) fill(value any, rest []string, ref reference) any {
	_, isText := value.(string)
	switch {
	case len(rest) == 0 && ref.isList && (value == nil || isText):
		return []any{word}
	case len(rest) == 0 && (value == nil || isText && ref.isURL):
		return r.valueFor(ref)
	case len(rest) == 0:
		return value
	case rest[0] == each:
		items, _ := value.([]any)
		return []any{r.fill(append(items, nil)[0], rest[1:], ref)}
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		fields = map[string]any{}
	}
	fields[rest[0]] = r.fill(fields[rest[0]], rest[1:], ref)
	return fields
}
