package project

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A globList tells whether any of some globs matches a path. A long list is mostly of
// plain paths, and those are looked up.
type globList struct {
	plain map[string]bool
	globs []string
}

func newGlobList(all []string) globList {
	list := globList{plain: map[string]bool{}}
	for _, glob := range all {
		glob = path.Clean(glob)
		if strings.ContainsAny(glob, `*?[{\`) {
			list.globs = append(list.globs, glob)
		} else {
			list.plain[glob] = true
		}
	}
	return list
}

func (list globList) matches(name string) bool {
	return list.plain[name] || slices.ContainsFunc(list.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func (l *loader) excludedByCaller(name string) bool {
	return slices.ContainsFunc(l.Exclude, func(glob string) bool {
		return doublestar.MatchUnvalidated(filepath.ToSlash(filepath.Clean(glob)), name)
	})
}

// matchesExclude reports whether a glob of the project file matches a path of the repository.
func (l *loader) matchesExclude(in *installation, name string) bool {
	if len(in.written.Exclude) == 0 {
		return false
	}
	name, _ = filepath.Rel(l.projectDir(), name) // Both are relative.
	return in.exclude.matches(filepath.ToSlash(name))
}

// excludedByProjectFile is like matchesExclude for a path or any folder above it.
func (l *loader) excludedByProjectFile(in *installation, name string) bool {
	return name != "." && (l.matchesExclude(in, name) || l.excludedByProjectFile(in, path.Dir(name)))
}
