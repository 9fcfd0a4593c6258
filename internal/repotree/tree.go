// Package repotree finds the paths of a repository that the patterns of a git or
// oci generator match, as Argo CD's repo server finds them.
//
// It lists only the folders that a pattern can reach. So the cost of a set does
// not grow with the rest of the repository, and a folder that cannot be listed
// matters only to the patterns that need it.
package repotree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/appset/appset/internal/budget"
	"github.com/appset/appset/internal/repofs"
)

// entrySteps is the cost of looking at one entry of a folder.
const entrySteps = 20

// A Tree is a repository, with the folders that have been listed so far. It is
// not safe for concurrent use.
//
// It learns about a path only from its folder's listing. A file system may
// follow a link anywhere, or overlook letter case, if it is asked directly.
type Tree struct {
	files    fs.FS
	run      *budget.Run
	listings map[string]listing
	targets  map[string]string // of the links that have been read
}

type listing struct {
	entries []fs.DirEntry // They are sorted, and may be the file system's own, so they are never changed.
	err     error
}

// New returns a tree that charges its work to run.
func New(files fs.FS, run *budget.Run) *Tree {
	return &Tree{files: files, run: run, listings: map[string]listing{}, targets: map[string]string{}}
}

// list returns the entries of a folder whose path has no link in it.
func (t *Tree) list(folder string) ([]fs.DirEntry, error) {
	l, ok := t.listings[folder]
	if !ok {
		l.entries, l.err = fs.ReadDir(t.files, folder)
		// Many sets may share one listing, so checking it again for each would grow with their product.
		if _, isSorted := t.files.(*repofs.Tree); !isSorted {
			l.entries = repofs.Sorted(l.entries)
		}
		t.run.Charge(entrySteps, int64(len(folder))+budget.Times(len(l.entries), budget.EntrySize))
		t.listings[folder] = l
	}
	return l.entries, l.err
}

// entry returns nil if a folder has no entry of that name.
func (t *Tree) entry(folder, name string) (fs.DirEntry, error) {
	entries, err := t.list(folder)
	if err != nil || name == ".git" {
		return nil, err
	}
	if i, found := search(entries, name); found {
		return entries[i], nil
	}
	return nil, nil
}

// startingWith returns the entries whose names have a prefix.
func startingWith(entries []fs.DirEntry, prefix string) []fs.DirEntry {
	start, _ := search(entries, prefix)
	end := start
	for end < len(entries) && strings.HasPrefix(entries[end].Name(), prefix) {
		end++
	}
	return entries[start:end]
}

func search(entries []fs.DirEntry, name string) (int, bool) {
	return slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
}

// isSubmodule reports whether a folder is another repository. The file systems
// of package gitrepo say so, and in a plain checkout such a folder has a file .git.
func (t *Tree) isSubmodule(folder string, entry fs.DirEntry) bool {
	if marked, ok := entry.(interface{ IsSubmodule() bool }); ok {
		return marked.IsSubmodule()
	}
	entries, _ := t.list(folder) // Whoever enters the folder gets the error.
	i, found := search(entries, ".git")
	return found && !entries[i].IsDir()
}

// ErrBadLink is the error for a link that dangles, loops or leaves the repository.
var ErrBadLink = errors.New("the link leads to no file in the repository")

// ErrSubmodule is the error for a submodule that a pathspec has matched.
var ErrSubmodule = errors.New("a files pattern matches this submodule, which Argo CD then fails to read as a file")

// File returns the path to open for a file that a pattern has matched.
func (t *Tree) File(name string) (string, error) {
	resolved, mode, err := t.resolve(name)
	switch {
	case err == nil && mode.IsRegular():
		return resolved, nil
	case err == nil && resolved == name:
		return "", ErrSubmodule
	case err == nil, errors.Is(err, errAbsent):
		return "", ErrBadLink
	}
	return "", err
}

// These are the errors of [Tree.Find], beside [ErrBadLink] and those of the file system.
var (
	ErrOutside  = errors.New("it lies outside the repository")
	ErrNotAFile = errors.New("it is not a file")
)

// Find reports whether there is a file at a path that a user has written, and returns
// that path in its clean form. Only a path that names nothing at all is no error.
func (t *Tree) Find(written string) (name string, exists bool, err error) {
	name = path.Clean(written)
	if !fs.ValidPath(name) {
		return written, false, ErrOutside
	}
	_, mode, err := t.resolve(name)
	switch {
	case err == nil && !mode.IsRegular():
		return name, false, ErrNotAFile
	case errors.Is(err, errEscapes):
		return name, false, ErrBadLink
	case !errors.Is(err, errAbsent):
		return name, err == nil, err
	}
	if folder, mode, err := t.resolve(path.Dir(name)); err == nil && mode.IsDir() {
		if dangling, _ := t.entry(folder, path.Base(name)); dangling != nil {
			return name, false, ErrBadLink
		}
	}
	return name, false, nil
}

// errAbsent says that the listings have no such path. It differs from a file
// system's own fs.ErrNotExist, which would contradict a listing.
var errAbsent = errors.New("no such path")

// errEscapes is errAbsent for a path that leaves the repository, or whose links loop.
var errEscapes = fmt.Errorf("%w in the repository", errAbsent)

// resolve follows the links in name, and returns the path and type of what it names.
func (t *Tree) resolve(name string) (resolved string, mode fs.FileMode, err error) {
	mode = fs.ModeDir // of the last step that was no link
	resolved, err = repofs.Follow(name, true, func(step string) (target string, isLink bool, err error) {
		t.run.Charge(1+int64(len(step))/64, 0)
		if !mode.IsDir() {
			return "", false, errAbsent
		}
		if step == "." {
			return "", false, nil
		}
		entry, err := t.entry(path.Dir(step), path.Base(step))
		switch {
		case err != nil || entry == nil:
			return "", false, cmp.Or(err, errAbsent)
		case entry.Type()&fs.ModeSymlink == 0:
			mode = entry.Type()
			return "", false, nil
		}
		target, err = t.readLink(step)
		return target, true, err
	})
	if errors.Is(err, repofs.ErrOutside) || errors.Is(err, repofs.ErrTooManyLinks) {
		err = errEscapes
	}
	return resolved, mode, err
}

func (t *Tree) readLink(name string) (string, error) {
	if target, ok := t.targets[name]; ok {
		return target, nil
	}
	target, err := fs.ReadLink(t.files, name)
	if err == nil {
		t.run.Charge(entrySteps, int64(budget.EntrySize+len(name)+len(target)))
		t.targets[name] = target
	}
	return target, err
}

// walk visits the entries whose paths start with prefix, and the folders that
// lead to them. It enters a folder if visit returns true, and follows no link.
// It goes on past a folder that cannot be listed, and returns the first such error.
func (t *Tree) walk(folder, prefix string, visit func(name string, entry fs.DirEntry) (enter bool)) error {
	step, rest, isWholeName := strings.Cut(prefix, "/")
	entries, err := t.list(folder)
	if isWholeName && err == nil {
		entries = nil
		if entry, _ := t.entry(folder, step); entry != nil {
			entries = []fs.DirEntry{entry}
		}
	} else if step != "" {
		entries = startingWith(entries, step)
	}
	t.run.Charge(int64(len(entries))/8, 0)
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		name := path.Join(folder, entry.Name())
		t.run.Charge(entrySteps, 0)
		if visit(name, entry) && entry.IsDir() {
			err = cmp.Or(err, t.walk(name, rest, visit))
		}
	}
	return err
}
