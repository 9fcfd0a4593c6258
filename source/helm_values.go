package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/repofs"
)

// A valuePath is where a value file is looked for. Without a tree it is a URL, or
// with no name it lies in something that is not here.
type valuePath struct {
	tree           *repofs.Tree
	repo, name     string
	written, field string
}

// locate works out what a path among a source's Helm settings means.
func (l *loader) locate(chart folder, written, field string) valuePath {
	own := &l.Sources[len(l.Sources)-1].Source
	p := valuePath{tree: chart.tree, repo: own.RepoURL, written: written, field: l.field + ".helm." + field}
	name := l.variables.expand(written)
	first, rest, _ := strings.Cut(written, "/")
	sources := l.app.Spec.Sources
	ref := slices.IndexFunc(sources, func(s api.Source) bool { return s.Ref != "" && first == "$"+s.Ref })
	switch {
	case ref >= 0 && sources[ref].Chart != "":
		l.fail(Broken, diag.Position{}, "%s is a source with a chart, and Argo CD takes no files from one", first).Field = p.field
		return valuePath{}
	case ref >= 0:
		p.tree, name = l.openRepo(sources[ref].RepoURL, sources[ref].TargetRevision, diag.Position{}), "/"+l.variables.expand(rest)
		if !gitrepo.SameURL(sources[ref].RepoURL, own.RepoURL) {
			p.repo = sources[ref].RepoURL
		} else if areOtherCommits(p.tree, chart.tree) {
			problem := l.fail(Broken, diag.Position{}, "%s is another commit of the chart's own repository, which Argo CD refuses", first)
			problem.Field, problem.Cure = p.field, "give both sources the same targetRevision"
			return valuePath{}
		}
	case len(sources) > 0 && strings.HasPrefix(written, "$"):
		l.fail(Broken, diag.Position{}, "no source defines %s", first).Field = p.field
		return valuePath{}
	case isWebURL(name):
		p.tree, p.name = nil, name
		return p
	case urlScheme.MatchString(name):
		l.fail(NeedsPlugin, diag.Position{}, "only a plugin of Helm's can read the value file %s", written).Field = p.field
		return valuePath{}
	}
	switch {
	case p.tree == nil:
	case path.IsAbs(name):
		p.name = path.Join(".", strings.TrimLeft(name, "/"))
	default:
		p.name = path.Join(chart.dir, name)
	}
	if p.name == "." || p.name == ".." || strings.HasPrefix(p.name, "../") {
		l.failToFind(p.tree, p.name, written, diag.Position{}, repofs.ErrOutside).Field = p.field
		return valuePath{}
	}
	return p
}

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)

// areOtherCommits reports whether two trees are known to be from different commits.
func areOtherCommits(a, b *repofs.Tree) bool {
	if a == nil || b == nil {
		return false
	}
	commitA, errA := a.Commit()
	commitB, errB := b.Commit()
	return errA == nil && errB == nil && commitA != commitB
}

func isWebURL(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

func (p valuePath) isGlob() bool { return p.tree != nil && strings.ContainsAny(p.name, "*?[") }

// valueFiles returns the value files in order. Each keeps its first place, but an
// entry that names it wins over a glob.
func (l *loader) valueFiles(chart folder, settings *api.Helm) (files []*repofs.File) {
	type identity struct{ repo, name string }
	identify := func(p valuePath) identity {
		if p.tree == nil {
			return identity{name: p.name}
		}
		resolved, _, _ := p.tree.Resolve(p.name) // Reading it reports any error.
		return identity{p.repo, cmp.Or(resolved, p.name)}
	}
	paths, named, seen := make([]valuePath, len(settings.ValueFiles)), map[identity]bool{}, map[identity]bool{}
	for i, written := range settings.ValueFiles {
		paths[i] = l.locate(chart, written, fmt.Sprintf("valueFiles[%d]", i))
		named[identify(paths[i])] = true
	}
	mayBeMissing := isTrue(settings.IgnoreMissingValueFiles)
	for _, p := range paths {
		matches := []valuePath{p}
		if p.isGlob() {
			matches = slices.DeleteFunc(l.expandGlob(p, mayBeMissing), func(match valuePath) bool { return named[identify(match)] })
		}
		for _, match := range matches {
			if id := identify(match); !seen[id] {
				seen[id] = true
				if file := l.readValueFile(match, mayBeMissing); file != nil {
					files = append(files, file)
				}
			}
		}
	}
	return files
}

func (l *loader) expandGlob(p valuePath, mayBeMissing bool) (matches []valuePath) {
	names, err := doublestar.Glob(p.tree, p.name)
	if dir, _ := doublestar.SplitPattern(p.name); err == nil {
		// A folder that is not here, such as a submodule's, must not pass for one with no match.
		if _, err := p.tree.ReadDir(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.failToFind(p.tree, dir, p.written, diag.Position{}, err).Field = p.field
			return nil
		}
	}
	switch {
	case err != nil:
		l.fail(Broken, diag.Position{}, "the value file %s is no valid pattern", p.written).Field = p.field
	case len(names) == 0 && !mayBeMissing:
		l.fail(NotFound, diag.Position{}, "the pattern %s matches no file", p.written).Field = p.field
	}
	for _, name := range names {
		matches = append(matches, valuePath{p.tree, p.repo, name, p.written, p.field})
	}
	return matches
}

// readValueFile returns nil if there is none.
func (l *loader) readValueFile(p valuePath, mayBeMissing bool) *repofs.File {
	if p.name == "" {
		return nil
	}
	if p.tree == nil {
		return l.download(p.name, Values, diag.Position{})
	}
	resolved, _, err := p.tree.Resolve(p.name)
	if err == nil {
		return l.read(p.tree, resolved, Values)
	}
	if !mayBeMissing || !errors.Is(err, fs.ErrNotExist) {
		l.failToFind(p.tree, p.name, p.written, diag.Position{}, err).Field = p.field
	}
	return nil
}
