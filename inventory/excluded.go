package inventory

import (
	"cmp"

	"github.com/appset/appset/source"
)

// excludedBy has the files that the Applications below some roots exclude.
func excludedBy(roots []*candidate) map[string]bool {
	isExcluded := map[string]bool{}
	for _, c := range roots {
		for n := range c.node.All() {
			for _, file := range cmp.Or(n.Build, &source.Build{}).Excluded {
				isExcluded[file] = true
			}
		}
	}
	return isExcluded
}

// isArchived is for a manifest that a parent excludes. That is how a team puts an Application
// aside, but also how it keeps out a root that it applies by hand. Such a root deploys others.
func (b *builder) isArchived(c *candidate) bool {
	for n := range c.node.All() {
		mayHideOthers := n.Gap != nil && (n.Kind != KindApplication || n.Gap.HoldsSets || n.Gap.HoldsApplications)
		if mayHideOthers || n.Kind == KindApplication && len(n.Children) > 0 {
			return false
		}
	}
	return c.IsFound && len(c.node.Children) > 0 && (b.Base == nil || !b.Base().hasRoot(c.Root))
}
