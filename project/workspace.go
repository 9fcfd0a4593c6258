package project

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/appset/appset"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/project/internal/projectfile"
)

// A workspace knows where each named file is read: on the disk, or among the
// files of the repository.
type workspace struct {
	dir      string       // as the caller wrote it
	realDir  string       // absolute, with links resolved
	root     string       // likewise
	revision *repofs.Tree // nil for the work tree
	stdin    io.Reader
	cache    *gitrepo.Cache

	folders memo.Map[string, *repofs.Tree] // by real path
	limits  appset.Limits
}

// A location is a file or folder, and the way to read it.
type location struct {
	name  string // for messages
	files fs.FS  // nil for what is read from the disk by its name
	path  string // in files
}

func newWorkspace(c Config) *workspace {
	w := &workspace{dir: c.Dir, realDir: userfile.RealPath(c.Dir), stdin: c.Stdin, cache: c.Cache, limits: c.Limits}
	w.root = cmp.Or(topOfWorkTree(w.realDir), w.realDir)
	var tops []string
	for _, name := range slices.Concat(c.Paths, c.Manifests) {
		tops = append(tops, topOfWorkTree(userfile.RealPath(w.onDisk(name))))
	}
	tops = slices.Compact(tops)
	if c.Files != nil {
		w.revision = repofs.New(c.Files, w.nameOf, config.Limits(w.limits))
		w.revision.Name = w.nameOf
	} else if len(tops) == 1 && tops[0] != "" { // The paths settle which repository is meant.
		w.root = tops[0]
	}
	return w
}

// Find returns the path of the project file for dir, or "" if there is none.
// It looks in dir and the folders above it, up to the top of the work tree.
func Find(dir string) string {
	for dir = userfile.RealPath(dir); ; dir = filepath.Dir(dir) {
		if file := filepath.Join(dir, projectfile.Name); exists(file) {
			return file
		}
		if exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// topOfWorkTree returns "" outside Git. It needs no git program.
func topOfWorkTree(dir string) string {
	for !exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// onDisk returns the path to open for a name that the caller gave.
func (w *workspace) onDisk(name string) string {
	if w.dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.realDir, name)
}

// repoPath returns the path from the top of the repository for a name that the
// caller gave, or false if it lies outside.
func (w *workspace) repoPath(name string) (string, bool) {
	if name == Stdin || name == stdinName || name == "" {
		return "", false
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.realDir, name)
	}
	relative, err := filepath.Rel(w.root, name)
	if err != nil || !filepath.IsLocal(relative) {
		relative, err = filepath.Rel(w.root, userfile.RealPath(name))
	}
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// nameOf returns what messages call the file at a path of the repository.
func (w *workspace) nameOf(path string) string { return w.nameIn(w.root, path) }

func (w *workspace) nameIn(dir, path string) string {
	if dir == w.realDir {
		return filepath.FromSlash(path)
	}
	absolute := filepath.Join(dir, filepath.FromSlash(path))
	if relative, err := filepath.Rel(w.realDir, absolute); err == nil {
		return relative
	}
	return absolute
}

// repository returns the files of the repository, which no path or link leaves.
func (w *workspace) repository(ctx context.Context) (*repofs.Tree, error) {
	if w.revision != nil {
		return w.revision, nil
	}
	return w.openFolder(ctx, w.root)
}

func (w *workspace) openFolder(ctx context.Context, dir string) (*repofs.Tree, error) {
	dir = userfile.RealPath(dir)
	return w.folders.Get(dir, func() (*repofs.Tree, error) {
		files, err := gitrepo.Clone{Dir: dir, Cache: w.cache}.Open(ctx, "")
		if err != nil {
			return nil, err
		}
		return w.treeAt(dir, files), nil
	})
}

// treeAt returns files that messages name as if they lay in a folder of the disk.
func (w *workspace) treeAt(dir string, files fs.FS) *repofs.Tree {
	return repofs.New(files, func(path string) string { return w.nameIn(dir, path) }, config.Limits(w.limits))
}

// named returns the location of a name that the caller gave.
func (w *workspace) named(name string) location {
	if path, inside := w.repoPath(name); inside && w.revision != nil {
		return location{name, w.revision, path}
	}
	return location{name: name}
}

// namedInput is like named for clusters, rows and the like, which the caller
// may keep in the work tree without committing them.
func (w *workspace) namedInput(name string) location {
	at := w.named(name)
	if at.files == nil {
		return at
	}
	if _, err := w.stat(at); errors.Is(err, fs.ErrNotExist) {
		return location{name: name}
	}
	return at
}

func (w *workspace) stat(at location) (fs.FileInfo, error) {
	if at.files != nil {
		return fs.Stat(at.files, at.path)
	}
	return os.Stat(w.onDisk(at.name))
}

func (w *workspace) isFolder(at location) bool {
	info, err := w.stat(at)
	return at.name != Stdin && err == nil && info.IsDir()
}

func (w *workspace) isFile(at location) bool {
	info, err := w.stat(at)
	return at.name == Stdin || err == nil && !info.IsDir()
}

// realName is the same for all the names and links of one file. It is what a build's inputs call it.
func (w *workspace) realName(at location) string {
	name, isInside := w.repoPath(at.name)
	if w.revision == nil || at.files == nil || !isInside {
		return w.nameIn(userfile.RealPath(w.onDisk(at.name)), ".")
	}
	resolved, _, _ := w.revision.Resolve(name) // Reading the file reports any error.
	return w.nameOf(cmp.Or(resolved, name))
}

// open returns the files below a folder.
func (w *workspace) open(ctx context.Context, at location) (fs.FS, error) {
	switch {
	case at.files == nil:
		return w.openFolder(ctx, w.onDisk(at.name))
	case at.path == ".":
		return at.files, nil
	}
	return w.treeAt(userfile.RealPath(w.onDisk(at.name)), repofs.Sub(at.files, at.path)), nil
}

// child returns the location of a file in the folder at.
func (at location) child(name string) location {
	return location{filepath.Join(at.name, name), at.files, path.Join(at.path, name)}
}

const stdinName = "<stdin>"

// label returns what messages call the file.
func (at location) label() string {
	if at.name == Stdin {
		return stdinName
	}
	return at.name
}

// read returns a file's contents. Past the size limit it stops, and returns
// what it has along with the error.
func (w *workspace) read(at location, limits appset.Limits) ([]byte, error) {
	file, err := w.openFile(at)
	if err != nil {
		return nil, userfile.Error(at.label(), err)
	}
	defer file.Close()
	return repofs.ReadAll(at.label(), file, config.Limits(limits).OrDefault().InputBytes)
}

func (w *workspace) openFile(at location) (io.ReadCloser, error) {
	switch {
	case at.files != nil:
		return at.files.Open(at.path)
	case at.name != Stdin:
		return os.Open(w.onDisk(at.name))
	case w.stdin == nil:
		return nil, errors.New("no standard input was supplied")
	}
	return io.NopCloser(w.stdin), nil
}
