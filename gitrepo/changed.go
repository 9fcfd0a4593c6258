package gitrepo

import (
	"context"
	"slices"
)

// MayDiffer returns the paths of the files that may differ between two commits, in order.
// The head "" is the work tree with its untracked files, where a file that has only been
// touched counts too, since telling would rewrite the index.
func (c Clone) MayDiffer(ctx context.Context, base, head string) ([]string, error) {
	g, onlyNames := inWorkTree(c.Dir), []string{"--name-only", "-z", "--no-renames", "--ignore-submodules", "--end-of-options", base}
	if head != "" {
		names, err := g.run(ctx, slices.Concat([]string{"diff-tree", "-r"}, onlyNames, []string{head, "--"})...)
		return slices.Sorted(records(names)), err
	}
	tracked, err := g.run(ctx, slices.Concat([]string{"diff-index"}, onlyNames, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	untracked, err := g.run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return slices.Compact(slices.Sorted(records(tracked + untracked))), err
}
