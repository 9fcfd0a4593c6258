package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/project/internal/projectfile"
	"github.com/appset/appset/source"
)

// repositories remembers what has been opened. All sets of a project share it,
// so they see the same files.
type repositories struct {
	tops    memo.Map[string, string]    // by a folder in a work tree
	remotes memo.Map[string, []string]  // by the top of a work tree
	pins    memo.Map[[3]string, string] // by folder, its branch and revision
	commits memo.Map[[2]string, fs.FS]  // by folder and commit
	remote  memo.Map[[2]string, fs.FS]  // by URL and revision
}

// A standIn is a folder that stands for the repository at a URL, or for any.
type standIn struct {
	url string
	location
}

// loadFolders lists the stand-ins, best first. It finds a mistyped folder even
// if no set asks for it.
func (l *loader) loadFolders(ctx context.Context, in *installation) (err error) {
	var forAny []standIn
	for _, repo := range l.Repos {
		folder := standIn{repo.URL, l.namedInput(repo.Dir)}
		if !l.isFolder(folder.location) {
			err = errors.Join(err, userfile.Error(repo.Dir, errors.New("--repo names no such folder")))
		}
		if l.revision != nil && l.isOwnWorkTree(repo.Dir) {
			folder.location = location{name: repo.Dir}
		}
		if repo.URL == "" {
			forAny = append(forAny, folder)
		} else {
			in.folders = append(in.folders, folder)
		}
	}
	for _, repo := range in.written.Repos {
		folder := standIn{repo.URL.Value, l.inRepository(ctx, repo.Dir.Value)}
		if missing := l.checkExists(folder.location, repo.Dir.At); missing != nil {
			err = errors.Join(err, missing)
		} else if !l.isFolder(folder.location) {
			err = errors.Join(err, projectfile.Errorf(repo.Dir.At, "%s is not a folder", folder.name))
		}
		in.folders = append(in.folders, folder)
	}
	in.folders = append(in.folders, forAny...)
	return err
}

// isOwnWorkTree reports whether a folder is another repository's, even though it
// may lie inside this one's work tree.
func (l *loader) isOwnWorkTree(dir string) bool {
	dir = userfile.RealPath(l.onDisk(dir))
	return dir != l.root && topOfWorkTree(dir) == dir
}

// reposFor returns the function that opens the repositories for a manifest in a folder.
func (l *loader) reposFor(in *installation, near string) Opener {
	return func(ctx context.Context, url, revision string) (fs.FS, error) {
		isArtifact := strings.HasPrefix(strings.ToLower(url), "oci://")
		folder, found, err := l.folderFor(ctx, in, near, url, isArtifact)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%w; pass --repo %s=DIR", err, gitrepo.Redact(url))
		case found && isArtifact:
			return l.open(ctx, folder)
		case found:
			return l.openRevision(ctx, in, folder, url, revision)
		case isArtifact && l.OCI != nil:
			return l.openRemote(ctx, l.OCI, url, revision)
		case !isArtifact && l.Fetch != nil:
			return l.openRemote(ctx, l.Fetch, url, revision)
		}
		url = gitrepo.Redact(url)
		if isArtifact {
			return nil, l.missingInput("no folder stands for the artifact "+url, "--repo "+url+"=DIR, or --live", "repos")
		}
		flags := "--repo " + url + "=DIR"
		if isAddress(url) {
			flags += ", or --fetch"
		}
		return nil, l.missingInput("no folder stands for the repository "+url, flags, "repos")
	}
}

// rendererFor returns what renders an installation's Applications.
func (l *loader) rendererFor(in *installation) *source.Renderer {
	var opened memo.Map[[2]string, fs.FS]
	var downloaded memo.Map[string, []byte]
	open := l.reposFor(in, l.root)
	r := &source.Renderer{
		Namespace: in.Namespace, Limits: in.Limits, Cache: l.Builds, OpenChart: l.Charts.Open,
		KubeVersion: cmp.Or(l.KubeVersion, in.written.KubeVersion.Value), APIVersions: append(valuesOf(in.written.APIVersions), l.APIVersions...),
		KustomizeBuildOptions: in.written.KustomizeBuildOptions.Value,
		OpenRepo: func(ctx context.Context, url, revision string) (fs.FS, error) {
			if url == "" {
				return l.repository(ctx)
			}
			return opened.Get([2]string{url, revision}, func() (fs.FS, error) { return open(ctx, url, revision) })
		},
	}
	if l.Charts.Fetch {
		r.OpenURL = func(ctx context.Context, url string) ([]byte, error) {
			return downloaded.Get(url, func() ([]byte, error) { return source.Download(ctx, url) })
		}
	}
	return r
}

// isAddress is false for a placeholder such as xxx or <repo>, which git cannot fetch.
func isAddress(url string) bool {
	return strings.ContainsAny(url, `:/\`) && !strings.ContainsAny(url, "<>{}")
}

func (l *loader) openRemote(ctx context.Context, open Opener, url, revision string) (fs.FS, error) {
	return l.repos.remote.Get([2]string{url, revision}, func() (fs.FS, error) {
		files, err := open(ctx, url, revision)
		if err != nil {
			return nil, err
		}
		return repofs.New(files, func(path string) string { return gitrepo.Redact(url) + "/" + path }, config.Limits(l.limits)), nil
	})
}

// folderFor returns the folder that stands for a URL: one that was named for
// it, or else a work tree that has it as a remote.
func (l *loader) folderFor(ctx context.Context, in *installation, near, url string, isArtifact bool) (location, bool, error) {
	for _, folder := range in.folders {
		if folder.url == "" || gitrepo.SameURL(folder.url, url) {
			return folder.location, true, nil
		}
	}
	if isArtifact {
		return location{}, false, nil
	}
	for _, dir := range []string{near, "."} {
		top, _ := l.repos.tops.Get(dir, func() (string, error) { return topOfWorkTree(userfile.RealPath(l.onDisk(dir))), nil })
		if top == "" {
			continue
		}
		remotes, err := l.repos.remotes.Get(top, func() ([]string, error) {
			_, remotes, err := gitrepo.WorkTree(ctx, top)
			return remotes, err
		})
		if err != nil {
			return location{}, false, fmt.Errorf("read the enclosing work tree: %w", err)
		}
		if slices.ContainsFunc(remotes, func(remote string) bool { return gitrepo.SameURL(remote, url) }) {
			return l.named(top), true, nil
		}
	}
	return location{}, false, nil
}

// openRevision returns what Argo CD would read at a revision of the repository
// that a folder stands for: the folder's own files, or a commit of its history.
func (l *loader) openRevision(ctx context.Context, in *installation, folder location, url, revision string) (fs.FS, error) {
	clone := gitrepo.Clone{Dir: userfile.RealPath(l.onDisk(folder.name)), Cache: l.Cache}
	// A pull request into one repository says nothing of another's branches.
	takesBranch := clone.Dir == l.root || topOfWorkTree(l.root) == ""
	if takesBranch {
		clone.Branch = cmp.Or(l.Branch, in.written.Branch.Value)
	}
	if side, ok := l.Files.(interface{ Commit() (string, error) }); ok && clone.Dir == l.root {
		clone.Head, _ = side.Commit() // Files with no commit stand for HEAD.
	}
	commit, err := l.repos.pins.Get([3]string{clone.Dir, clone.Branch, revision}, func() (string, error) { return clone.Pinned(ctx, revision) })
	switch isLacking := errors.Is(err, gitrepo.ErrNotFetched); {
	case isLacking && l.Fetch != nil:
		return l.openRemote(ctx, l.Fetch, url, revision)
	case isLacking && takesBranch:
		return nil, fmt.Errorf("%w; or pass --fetch, or --branch if it is the branch that the work tree stands for", err)
	case isLacking:
		return nil, fmt.Errorf("%w; or pass --fetch", err)
	case err != nil:
		return nil, err
	case commit == "":
		return l.open(ctx, folder)
	}
	return l.repos.commits.Get([2]string{clone.Dir, commit}, func() (fs.FS, error) {
		files, err := clone.Open(ctx, commit)
		if err != nil {
			return nil, err
		}
		return l.treeAt(clone.Dir, files), nil
	})
}
