package project

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/appset/appset/api"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project/internal/draft"
	"github.com/appset/appset/project/internal/sample"
	"github.com/appset/appset/source"
)

// addRepos takes this repository for another if most of the paths that are named for that
// one lie here, as in a fork or a mirror. It reports whether it added any.
func (d *drafter) addRepos(ctx context.Context, inv *inventory.Inventory) (added bool) {
	wanted := map[string]map[string]bool{} // globs by URL
	want := func(n *inventory.Node, url, glob string) {
		glob = path.Clean(strings.TrimPrefix(sample.AsGlob(glob), "/"))
		if strings.Contains(url, "{{") || strings.Trim(glob, "*/.") == "" && url != d.samples.URL { // That matches anywhere.
			return
		}
		if _, err := n.Installation.Renderer.OpenRepo(ctx, url, ""); err != nil {
			url = strings.Replace(gitrepo.Redact(url), "://***@", "://", 1)
			if wanted[url] == nil { // URLs match without credentials.
				wanted[url] = map[string]bool{}
			}
			wanted[url][glob] = true
		}
	}
	for n := range inv.All() {
		switch {
		case n.Gap == nil || n.Gap.Reason != source.NotHere:
		case n.Application != nil:
			for _, s := range source.Of(&n.Application.Spec) {
				want(n, s.RepoURL, s.Path)
			}
		case n.Set != nil:
			for _, g := range generators.All(n.Set.ApplicationSet) {
				for _, pattern := range patternsOf(g.Git) {
					want(n, g.Git.RepoURL, pattern.Path)
				}
			}
		}
	}
	if len(d.remotes) == 0 && d.SampleClusters != nil {
		wanted[d.samples.URL] = map[string]bool{}
	}
	for _, url := range data.Keys(wanted) {
		here := slices.DeleteFunc(data.Keys(wanted[url]), func(glob string) bool { return !d.hasPath(glob) })
		isListed := slices.ContainsFunc(d.Repos, func(known string) bool { return gitrepo.SameURL(known, url) })
		if !isListed && (2*len(here) > len(wanted[url]) || url == d.samples.URL) {
			d.Repos, added = append(d.Repos, url), true
			if url != d.samples.URL {
				d.note("This repository is taken to stand for %s, since its paths lie here. If it does not, remove it from repos.", url)
			}
		}
	}
	return added
}

func patternsOf(git *api.GitGenerator) []api.GitPattern {
	if git == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(git.Directories, git.Files), func(p api.GitPattern) bool { return isTrue(p.Exclude) })
}

func (d *drafter) hasPath(glob string) bool {
	deep := strings.Replace(glob, "*/", "*/**/", 1) // In a pathspec a star also crosses slashes.
	matches, _ := doublestar.Glob(d.files, deep)    // A malformed one matches nothing.
	return len(matches) > 0
}

// addCharts lists each chart that nothing deploys, if its default values give a set or an
// Application. It reports whether it added any.
func (d *drafter) addCharts(ctx context.Context, inv *inventory.Inventory) (added bool) {
	if slices.ContainsFunc(setsOf(inv), func(n *inventory.Node) bool { return n.Gap != nil && d.lacksSamples(n) }) {
		return false // That set's Applications may deploy the chart.
	}
	for _, n := range inv.Roots {
		if !n.Root.IsFound || n.Root.Source == nil || n.Root.Source.Helm == nil || n.Gap == nil || isExample(n.Root.Source.Path+"/") {
			continue
		}
		result, err := n.Build.Run(ctx)
		if err == nil && slices.ContainsFunc(result.Resources, func(r source.Resource) bool { return strings.HasPrefix(r.GetKind(), api.ApplicationKind) }) {
			d.Charts, added = append(d.Charts, draft.Chart{Dir: n.Root.Source.Path, LocalOnly: len(n.Build.LeftOut) > 0}), true
			d.note("No Application deploys the chart %s, so it is listed with its default values. Add the valueFiles that you install it with.", n.Root.Source.Path)
		}
	}
	return added
}

// addNamespace takes the one namespace that the sets and Applications name, if they agree.
func (d *drafter) addNamespace(inv *inventory.Inventory) {
	named := map[string]bool{}
	for n := range inv.All() {
		named[n.Namespace] = true
	}
	delete(named, "")
	if all := slices.Collect(maps.Keys(named)); len(all) == 1 && len(validation.IsDNS1123Label(all[0])) == 0 {
		d.Namespace = all[0]
	}
}

// addInstallations parts the roots that give a set or a generated Application of one name.
// Two such roots part at some folder, as clusters/dev and clusters/prod do, and each such
// folder is an installation. Folders of one name share one if they can.
func (d *drafter) addInstallations(inv *inventory.Inventory) {
	givers := map[[4]string][]string{} // The roots that give each name.
	for _, root := range inv.Roots {
		file := filepath.ToSlash(root.File)
		for n := range root.All() {
			key := [4]string{n.Installation.Name, string(n.Kind), n.Namespace, n.Name}
			if key[2] == "" {
				key[2] = d.Namespace
			}
			if all := givers[key]; (n.Set != nil || n.IsGenerated()) && n.Name != "" && n.Repeats == nil && (all == nil || all[len(all)-1] != file) {
				givers[key] = append(all, file)
			}
		}
	}
	names := map[string]map[[4]string]bool{} // The clashing names of each folder.
	for key, files := range givers {
		slices.Sort(files) // A path has the most in common with its neighbours.
		for i := 0; i < len(files) && len(files) > 1; i++ {
			folder := max(branch(files[i], files, i-1), branch(files[i], files, i+1))
			if names[folder] == nil {
				names[folder] = map[[4]string]bool{}
			}
			names[folder][key] = true
		}
	}
	index, held := map[string]int{"main": -1}, map[int]map[[4]string]bool{}
	for _, folder := range data.Keys(names) {
		name := strings.TrimSuffix(path.Base(folder), path.Ext(folder))
		i, isTaken := index[name]
		if isTaken && (i < 0 || slices.ContainsFunc(slices.Collect(maps.Keys(names[folder])), func(key [4]string) bool { return held[i][key] })) {
			name, isTaken = strings.ReplaceAll(folder, "/", "-"), false
		}
		if _, stillTaken := index[name]; !isTaken && stillTaken {
			name = fmt.Sprint(name, "-", len(d.Installations))
		}
		if !isTaken {
			i, d.Installations = len(d.Installations), append(d.Installations, draft.Installation{Name: name})
			index[name], held[i] = i, map[[4]string]bool{}
		}
		d.Installations[i].Paths = append(d.Installations[i].Paths, folder)
		maps.Copy(held[i], names[folder])
	}
	if len(d.Installations) > 0 {
		d.note("Roots that cannot run together were put into %d separate installations. "+
			"If one Argo CD has them all, join the installations, and 'appset validate' will show the clashes.", len(d.Installations))
	}
}

// branch returns the part of a path up to the first step that others[i] lacks, or "" if there is no such other.
func branch(name string, others []string, i int) string {
	if i < 0 || i == len(others) {
		return ""
	}
	own, other := strings.Split(name, "/"), strings.Split(others[i], "/")
	n := 0
	for n < len(own)-1 && n < len(other) && own[n] == other[n] {
		n++
	}
	return strings.Join(own[:n+1], "/")
}
