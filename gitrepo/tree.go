package gitrepo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// The modes with which Git lists what is not an ordinary file.
const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

// A tree is a file system whose names come from a Git listing, and whose
// contents are read on demand. It does not change once it has been built.
type tree struct {
	top    *node
	commit string
}

// Commit returns the ID of the commit that the files are from.
func (t *tree) Commit() (string, error) { return t.commit, nil }

// A blobReader holds the contents of a tree's files.
type blobReader interface {
	openBlob(file *node) (content io.ReadCloser, size int64, err error)
}

// A node is a file, link or folder of a tree. It implements [fs.DirEntry].
type node struct {
	path string // from the top of the repository that holds it
	mode fs.FileMode
	id   string // a file's blob or a submodule's commit

	blobs       blobReader
	children    map[string]*node
	isSubmodule bool
	err         error // why a submodule's files are not there
}

func newFolderNode(name string) *node {
	return &node{path: name, mode: fs.ModeDir | 0o755, children: map[string]*node{}}
}

func newTree() *tree { return &tree{top: newFolderNode(".")} }

// parseTree reads the output of ls-tree -r -z. It also returns the submodules,
// which are still empty.
func parseTree(listing string, blobs blobReader) (files *tree, submodules []*node, err error) {
	files = newTree()
	for record := range records(listing) {
		about, name, _ := strings.Cut(record, "\t")
		mode, about, _ := strings.Cut(about, " ")
		_, id, _ := strings.Cut(about, " ")
		n, err := files.add(name, mode, id, blobs)
		if err != nil {
			return nil, nil, err
		}
		if n.isSubmodule {
			submodules = append(submodules, n)
		}
	}
	return files, submodules, nil
}

// add puts one entry of a Git listing into the tree, with the folders above it.
func (t *tree) add(name, gitMode, id string, blobs blobReader) (*node, error) {
	if !validPath(name) || name == "." {
		return nil, fmt.Errorf("the repository has the path %q, which Git cannot check out", name)
	}
	n := &node{path: name, mode: 0o644, id: id, blobs: blobs}
	switch gitMode {
	case executableMode:
		n.mode = 0o755
	case linkMode:
		n.mode = fs.ModeSymlink | 0o777
	case submoduleMode:
		n.mode, n.isSubmodule = fs.ModeDir|0o755, true
	}
	parent, end := t.top, 0
	for step := range strings.SplitSeq(name, "/") {
		end += len(step) + 1
		isLast, child := end > len(name), parent.children[step]
		if strings.EqualFold(step, ".git") || child != nil && (isLast || child.children == nil) {
			return nil, fmt.Errorf("the repository has the path %q, which Git cannot check out", name)
		}
		switch {
		case isLast:
			child = n
		case child == nil:
			child = newFolderNode(name[:end-1])
		}
		parent.children[step] = child
		parent = child
	}
	return n, nil
}

// find returns the node at name, without following links.
func (t *tree) find(op, name string) (*node, error) {
	n := t.top
	if name == "." {
		return n, nil
	}
	for step := range strings.SplitSeq(name, "/") {
		if n.err != nil {
			return nil, &fs.PathError{Op: op, Path: name, Err: n.err}
		}
		n = n.children[step]
		if n == nil {
			return nil, &fs.PathError{Op: op, Path: name, Err: fs.ErrNotExist}
		}
	}
	return n, nil
}

// lookUp is like find, but follows links: the last one only if asked.
func (t *tree) lookUp(op, name string, followLast bool) (*node, error) {
	target, err := resolve(t, op, name, followLast)
	if err != nil {
		return nil, err
	}
	return t.find(op, target)
}

func (t *tree) Open(name string) (fs.File, error) {
	n, err := t.lookUp("open", name, true)
	if err != nil {
		return nil, err
	}
	if n.IsDir() {
		return &openFolder{name: name, stat: n.Info, list: n.entries}, nil
	}
	content, size, err := n.blobs.openBlob(n)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return openFile{content, nodeInfo{n, size}}, nil
}

func (t *tree) Lstat(name string) (fs.FileInfo, error) {
	n, err := t.lookUp("lstat", name, false)
	if err != nil {
		return nil, err
	}
	return n.Info()
}

func (t *tree) ReadLink(name string) (string, error) {
	return readLink(t, name)
}

// linkTarget reads a link, which Git stores as a file that holds its target.
func (t *tree) linkTarget(name string) (target string, isLink bool, err error) {
	n, err := t.find("lstat", name)
	if err != nil || n.Type() != fs.ModeSymlink {
		return "", false, err
	}
	content, _, err := n.blobs.openBlob(n)
	if err != nil {
		return "", false, &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, longestTarget))
	return string(text), true, err
}

// entries lists a folder in order.
func (n *node) entries() ([]fs.DirEntry, error) {
	entries := make([]fs.DirEntry, 0, len(n.children))
	for _, child := range n.children {
		entries = append(entries, child)
	}
	slices.SortFunc(entries, compareNames)
	return entries, n.err
}

func compareNames(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }

func (n *node) Name() string      { return path.Base(n.path) }
func (n *node) IsDir() bool       { return n.mode.IsDir() }
func (n *node) Type() fs.FileMode { return n.mode.Type() }
func (n *node) IsSubmodule() bool { return n.isSubmodule }

// SubmoduleCommit returns the commit of a submodule whose files are not there, or else "".
func (n *node) SubmoduleCommit() string {
	if n.err == nil {
		return ""
	}
	return n.id
}

// Info has to open a file, because a Git tree does not record sizes.
func (n *node) Info() (fs.FileInfo, error) {
	if n.IsDir() {
		return nodeInfo{node: n}, nil
	}
	content, size, err := n.blobs.openBlob(n)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: n.path, Err: err}
	}
	return nodeInfo{n, size}, content.Close()
}

type nodeInfo struct {
	*node
	size int64
}

func (i nodeInfo) Size() int64       { return i.size }
func (i nodeInfo) Mode() fs.FileMode { return i.mode }
func (nodeInfo) ModTime() time.Time  { return time.Time{} }
func (nodeInfo) Sys() any            { return nil }

type openFile struct {
	io.ReadCloser
	info fs.FileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }

// An openFolder lists its entries when they are first asked for, so that a
// folder that cannot be listed can still be seen to exist.
type openFolder struct {
	name string
	stat func() (fs.FileInfo, error)
	list func() ([]fs.DirEntry, error) // nil once it has succeeded
	rest []fs.DirEntry
}

func (d *openFolder) Stat() (fs.FileInfo, error) { return d.stat() }
func (d *openFolder) Close() error               { return nil }

func (d *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.name, Err: errors.New("is a directory")}
}

func (d *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if d.list != nil {
		entries, err := d.list()
		if err != nil {
			return nil, &fs.PathError{Op: "list", Path: d.name, Err: err}
		}
		d.rest, d.list = entries, nil
	}
	if n > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries := d.rest[:n:n]
	d.rest = d.rest[n:]
	return entries, nil
}
