package inventory

import (
	"cmp"
	"path/filepath"

	"github.com/appset/appset/source"
)

// An exclusion says how a parent's directory.exclude leaves a file out.
type exclusion int

const (
	notExcluded exclusion = iota
	excludedWithFolder
	excludedAlone // The parent deploys files beside it.
)

// exclusionsBy has the files that the Applications below some roots exclude.
func exclusionsBy(roots []*candidate) map[string]exclusion {
	exclusions := map[string]exclusion{}
	for _, c := range roots {
		for n := range c.node.All() {
			build := cmp.Or(n.Build, &source.Build{})
			if len(build.Excluded) == 0 {
				continue
			}
			isRead := map[string]bool{}
			for _, in := range build.Inputs {
				isRead[filepath.Dir(in.File)] = true
			}
			for _, file := range build.Excluded {
				exclusions[file] = max(exclusions[file], excludedWithFolder)
				if isRead[filepath.Dir(file)] {
					exclusions[file] = excludedAlone
				}
			}
		}
	}
	return exclusions
}

// isArchived reports whether a team has put a manifest aside by excluding it from a parent.
// That is also how it keeps out a root that it applies by hand. Such a root is told by being a
// parent itself, or a set that lies among the files which are deployed.
func (b *builder) isArchived(c *candidate, how exclusion) bool {
	if how == notExcluded {
		return false
	}
	for n := range c.node.All() {
		mayHideOthers := n.Gap != nil && (n.Kind != KindApplication || n.Gap.HoldsSets || n.Gap.HoldsApplications)
		if mayHideOthers || n.Kind == KindApplication && len(n.Children) > 0 || n.Kind == KindSet && how == excludedAlone {
			return false
		}
	}
	return c.IsFound && len(c.node.Children) > 0 && (b.Base == nil || !b.Base().hasRoot(c.Root))
}
