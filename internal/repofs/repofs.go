// Package repofs reads the files of one revision of a repository. It alone
// follows their links, and it reads each file and folder only once.
package repofs

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/userfile"
)

// A Tree is a file system that remembers what it has read. Its callers share
// each listing and file, and must not change them. It is safe for concurrent use.
type Tree struct {
	fs.FS
	// Name returns what messages call the file at a path.
	Name func(path string) string

	// CommitID, if not empty, is given in place of the files' own commit.
	CommitID string

	limits  config.Limits
	kept    atomic.Int64
	offered atomic.Int64
	entries memo.Map[string, []fs.DirEntry]
	files   memo.Map[string, *File]
}

// New returns the tree of some files. If they are one already, it returns that.
func New(files fs.FS, name func(path string) string, limits config.Limits) *Tree {
	if tree, ok := files.(*Tree); ok {
		return tree
	}
	return &Tree{FS: files, Name: name, limits: limits.OrDefault()}
}

// A File is the contents of a file, and their digest.
type File struct {
	Data []byte
	Sum  [sha256.Size]byte
}

// NewFile returns the File with some contents.
func NewFile(data []byte) *File { return &File{data, sha256.Sum256(data)} }

// Read returns the file at a path, and keeps it for later calls.
func (t *Tree) Read(name string) (*File, error) {
	return t.files.Get(name, func() (*File, error) {
		data, err := t.ReadOnce(name)
		if err != nil {
			return nil, err
		}
		if t.kept.Add(int64(len(data))) > t.limits.RunBytes {
			return nil, LimitError("", "the manifests and inputs together exceed the limit of %d bytes (Limits.RunBytes)", t.limits.RunBytes)
		}
		return t.newFile(name, data), nil
	})
}

// newFile gives a file of a work tree the line ends that it would have in a commit.
func (t *Tree) newFile(name string, data []byte) *File {
	if workTree, ok := t.FS.(interface{ AsCommitted(string, []byte) []byte }); ok {
		data = workTree.AsCommitted(name, data)
	}
	return NewFile(data)
}

// Offer hands the tree a file that the caller has read, so that [Tree.Read] need not open it
// again. It may never be asked for, so only small ones are kept, for which opening is the cost.
func (t *Tree) Offer(name string, data []byte) {
	const largest, inAll = 8 << 10, 32 << 20
	if size := int64(len(data)); size <= min(largest, t.limits.InputBytes) && t.offered.Add(int64(cap(data))) <= min(inAll, t.limits.RunBytes/16) {
		_, _ = t.files.Get(name, func() (*File, error) { return t.newFile(name, data), nil })
	}
}

// ReadOnce is like [ReadAll] for the file at a path.
func (t *Tree) ReadOnce(name string) ([]byte, error) {
	file, err := t.Open(name)
	if err != nil {
		return nil, userfile.Error(t.Name(name), err)
	}
	defer file.Close()
	return ReadAll(t.Name(name), file, t.limits.InputBytes)
}

// ReadAll returns what a file holds. Past the limit it stops, and returns what
// it has along with the error.
func ReadAll(name string, file io.Reader, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, min(limit, math.MaxInt64-1)+1))
	if err != nil {
		return nil, userfile.Error(name, err)
	}
	if int64(len(content)) > limit {
		return content, LimitError(name, "the file exceeds the size limit of %d bytes (Limits.InputBytes)", limit)
	}
	return content, nil
}

// LimitError returns the error for a limit, whose value the format takes.
func LimitError(file, format string, limit int64) error {
	return &diag.Diagnostic{Severity: diag.Error, Code: diag.Limit, Position: diag.Position{File: file}, Message: fmt.Sprintf(format, limit)}
}

// ReadDir implements [fs.ReadDirFS]. The entries are sorted, whatever the file system gave.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	return t.entries.Get(name, func() ([]fs.DirEntry, error) {
		entries, err := fs.ReadDir(t.FS, name)
		return Sorted(entries), err
	})
}

// Sorted returns a listing in the order of its names, and leaves the listing as it is.
// A file system that fails to sort must not hide an entry from a search.
func Sorted(entries []fs.DirEntry) []fs.DirEntry {
	byName := func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }
	if slices.IsSortedFunc(entries, byName) {
		return entries
	}
	return slices.SortedFunc(slices.Values(entries), byName)
}

// Stat implements [fs.StatFS].
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return fs.Stat(t.FS, name) }

// Lstat implements [fs.ReadLinkFS].
func (t *Tree) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(t.FS, name) }

// ReadLink implements [fs.ReadLinkFS].
func (t *Tree) ReadLink(name string) (string, error) { return fs.ReadLink(t.FS, name) }

// Commit returns the ID of the commit that the files are from.
func (t *Tree) Commit() (string, error) {
	if t.CommitID != "" {
		return t.CommitID, nil
	}
	if files, ok := t.FS.(interface{ Commit() (string, error) }); ok {
		return files.Commit()
	}
	return "", errors.New("the files are not from a Git commit")
}

// Digest returns the digest of the OCI artifact that the files are from.
func (t *Tree) Digest() (string, error) {
	if files, ok := t.FS.(interface{ Digest() (string, error) }); ok {
		return files.Digest()
	}
	return "", errors.New("the files are not from an OCI artifact")
}

// entry finds a name in its folder's listing, which is much cheaper than asking
// the disk or Git about each step of each path.
func (t *Tree) entry(name string) (fs.DirEntry, error) {
	entries, err := t.ReadDir(path.Dir(name))
	if err != nil {
		return nil, err
	}
	i, found := slices.BinarySearchFunc(entries, path.Base(name), func(e fs.DirEntry, name string) int { return cmp.Compare(e.Name(), name) })
	if !found {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return entries[i], nil
}

// Resolve returns the path of an existing file or folder with all links
// followed. The name may have ".." in it.
func (t *Tree) Resolve(name string) (resolved string, isFolder bool, err error) {
	isFolder = true
	resolved, err = Follow(name, true, func(step string) (target string, isLink bool, err error) {
		if !isFolder {
			return "", false, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		if step == "." {
			return "", false, nil
		}
		entry, err := t.entry(step)
		if err != nil {
			return "", false, err
		}
		if entry.Type()&fs.ModeSymlink == 0 {
			isFolder = entry.IsDir()
			return "", false, nil
		}
		target, err = t.ReadLink(step)
		return target, true, err
	})
	return resolved, isFolder, err
}

// SubmoduleCommit returns the commit of the submodule that a path lies in, if its
// files are not here, or else "". It is all that is known of those files.
func (t *Tree) SubmoduleCommit(name string) string {
	for ; name != "." && fs.ValidPath(name); name = path.Dir(name) {
		if entry, err := t.entry(name); err == nil {
			if submodule, ok := entry.(interface{ SubmoduleCommit() string }); ok {
				return submodule.SubmoduleCommit()
			}
			break
		}
	}
	return ""
}

// Within reports whether name is the folder dir or lies below it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
