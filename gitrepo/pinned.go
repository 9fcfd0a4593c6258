package gitrepo

import (
	"cmp"
	"context"
	"strings"
)

// Pinned returns the commit that Argo CD would read for a generator's revision
// or a source's targetRevision. It returns "" where the work tree stands for
// the revision, which is for
//
//   - HEAD, the default branch and the branch that is checked out or, if
//     [Clone.Branch] is set, that branch alone;
//   - the full ID of the commit that the work tree is at;
//   - any revision, if Dir is not the top of a work tree.
//
// A clone that lacks the default branch, as a shallow one in CI does, takes
// [Clone.Branch] for it, or else both main and master. If the clone lacks any
// other revision, the error matches [ErrNotFetched].
func (c Clone) Pinned(ctx context.Context, revision string) (string, error) {
	revision = cmp.Or(revision, "HEAD")
	if revision == "HEAD" && c.Branch == "" || !isTopFolder(c.Dir) {
		return "", nil
	}
	if fullID().MatchString(revision) {
		return c.pinnedByID(ctx, revision)
	}
	g := inWorkTree(c.Dir)
	known, err := readRefs(ctx, g)
	if err != nil {
		return "", err
	}
	versions := versionRange(revision)
	if highest := highestTag(known.objects, versions); highest != "" {
		if isShallow(ctx, g) {
			return "", notFetched("this shallow clone may lack the highest tag in the range %q; run git fetch --unshallow --tags", revision)
		}
		return c.Commit(ctx, highest)
	}

	branch := strings.TrimPrefix(revision, localBranches)
	if revision == "HEAD" {
		branch = known.branchName(known.defaultBranch())
		if branch == "" {
			return "", nil
		}
	}
	if stands, err := c.standsFor(ctx, known, branch); stands || err != nil {
		return "", err
	}
	switch ref := known.first(known.branch(branch), tags+revision, revision); {
	case ref != "":
		return c.Commit(ctx, ref)
	case shortID().MatchString(revision):
		return c.Commit(ctx, revision)
	case versions != nil:
		return "", notFetched("this clone has no tag in the range %q; run git fetch --tags", revision)
	case len(known.remotes) == 0:
		return "", notFetched("the repository has no branch or tag %q, and no remote to fetch it from", revision)
	}
	command := fetchCommand(known.remotes, branch)
	if !strings.Contains(command, "--tags") {
		command += ", or git fetch --tags for a tag"
	}
	return "", notFetched("this clone has no branch or tag %q; if the server has it, run %s", revision, command)
}

func (c Clone) pinnedByID(ctx context.Context, id string) (string, error) {
	head, err := inWorkTree(c.Dir).commit(ctx, cmp.Or(c.Head, "HEAD"))
	if err != nil || strings.EqualFold(head, id) {
		return "", err
	}
	return c.Commit(ctx, id)
}

// standsFor reports whether the work tree stands for a branch.
func (c Clone) standsFor(ctx context.Context, known *refs, branch string) (bool, error) {
	if c.Branch != "" {
		return branch == cmp.Or(known.branchOf(c.Branch), strings.TrimPrefix(c.Branch, localBranches)), nil
	}
	usual := known.branchName(known.defaultBranch())
	if branch == usual || usual == "" && (branch == "main" || branch == "master") {
		return true, nil
	}
	checkedOut, err := inWorkTree(c.Dir).query(ctx, "symbolic-ref", "--quiet", "HEAD")
	return checkedOut == localBranches+branch, err
}

// BranchOf returns the branch that a revision names, as the server calls it:
// release/prod for origin/release/prod. The revision is written as for
// [Clone.Commit]. It returns "" for HEAD, a tag, a commit or an expression.
func (c Clone) BranchOf(ctx context.Context, revision string) (string, error) {
	known, err := readRefs(ctx, inWorkTree(c.Dir))
	if err != nil {
		return "", err
	}
	return known.branchOf(revision), nil
}
