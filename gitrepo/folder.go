package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// Open returns the folder dir as it is on disk. No path or symbolic link leads
// outside it. It leaves out .git, and anything that Git could not store, such as
// a named pipe.
//
// If dir is in a Git work tree, the result is what committing everything would
// give. Uncommitted files are there, and so are those that a sparse checkout
// leaves off the disk. Ignored files and empty folders are not.
func Open(ctx context.Context, dir string) (fs.FS, error) {
	return new(loader).folder(ctx, dir)
}

func (l *loader) folder(ctx context.Context, dir string) (fs.FS, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{disk: root, hidden: map[string]bool{}, submodules: map[string]bool{}, offDisk: newTree()}
	f.types.Store(".", fs.ModeDir)
	absolute, err := filepath.Abs(dir)
	if err != nil {
		root.Close()
		return nil, err
	}
	// A file system outlives the context that it was opened with.
	f.head = sync.OnceValues(func() (string, error) { return headOf(context.WithoutCancel(ctx), absolute) })
	f.converted = sync.OnceValue(func() map[string]bool { return convertedFiles(context.WithoutCancel(ctx), absolute) })
	if err := l.readIndex(ctx, f, dir); err != nil {
		root.Close()
		return nil, fmt.Errorf("read the Git work tree at %s: %w", dir, err)
	}
	return f, nil
}

// A folder is a folder on disk, corrected by what Git knows of it.
type folder struct {
	disk       *os.Root
	hidden     map[string]bool // ignored paths and empty folders
	submodules map[string]bool // those that are on disk
	offDisk    *tree           // what is tracked and not checked out
	head       func() (string, error)
	converted  func() map[string]bool

	// types has the fs.FileMode type of each name that has been seen on disk. Each
	// question to an os.Root opens every folder on the way, so it is asked once.
	types sync.Map
}

// Commit returns the ID of the work tree's HEAD.
func (f *folder) Commit() (string, error) { return f.head() }

func headOf(ctx context.Context, dir string) (string, error) {
	if !isTopFolder(dir) {
		return "", fmt.Errorf("the folder %s is not the top of a Git work tree, so it has no commit", dir)
	}
	id, err := inWorkTree(dir).commit(ctx, "HEAD")
	if id == "" && err == nil {
		return "", fmt.Errorf("the repository at %s has no commit yet", dir)
	}
	return id, err
}

func (f *folder) hides(name string, mode fs.FileMode) bool {
	const unstorable = fs.ModeNamedPipe | fs.ModeSocket | fs.ModeDevice
	return f.hidden[name] || path.Base(name) == ".git" || mode&unstorable != 0
}

// typeOnDisk returns the type of what the disk shows at name, if it shows anything.
// The folders above name have been looked up before.
func (f *folder) typeOnDisk(name string) (mode fs.FileMode, isOnDisk bool, err error) {
	if known, ok := f.types.Load(name); ok {
		return known.(fs.FileMode), true, nil
	}
	if parent, _ := f.types.Load(path.Dir(name)); parent != fs.ModeDir {
		return 0, false, nil
	}
	info, err := f.disk.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && f.hides(name, info.Mode()):
		return 0, false, nil
	case err != nil:
		return 0, false, err
	}
	f.types.Store(name, info.Mode().Type())
	return info.Mode().Type(), true, nil
}

// linkTarget sees each step of a path, so no link leads to what is left out.
func (f *folder) linkTarget(name string) (target string, isLink bool, err error) {
	switch mode, isOnDisk, err := f.typeOnDisk(name); {
	case err != nil:
		return "", false, err
	case !isOnDisk:
		return f.offDisk.linkTarget(name)
	case mode == fs.ModeSymlink:
		target, err = f.disk.Readlink(name)
		return filepath.ToSlash(target), true, err
	}
	return "", false, nil
}

func (f *folder) Open(name string) (fs.File, error) {
	target, err := resolve(f, "open", name, true)
	if err != nil {
		return nil, err
	}
	switch mode, isOnDisk, err := f.typeOnDisk(target); {
	case err != nil:
		return nil, err
	case !isOnDisk:
		return f.offDisk.Open(target)
	case mode.IsDir():
		return &openFolder{
			name: name,
			stat: func() (fs.FileInfo, error) { return f.disk.Lstat(target) },
			list: func() ([]fs.DirEntry, error) { return f.entries(target) },
		}, nil
	}
	file, err := f.disk.Open(target)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// entries lists a folder that is on disk, in order.
func (f *folder) entries(name string) ([]fs.DirEntry, error) {
	entries, err := f.diskEntries(name)
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		child := path.Join(name, entry.Name())
		f.types.Store(child, entry.Type())
		if entry.IsDir() && f.submodules[child] {
			entries[i] = submoduleEntry{entry}
		}
	}
	if tracked, err := f.offDisk.find("list", name); err == nil {
		for _, child := range tracked.children {
			entries = append(entries, child)
		}
	}
	// Of two entries with one name, the stable sort puts the disk's first.
	slices.SortStableFunc(entries, compareNames)
	return slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}

func (f *folder) diskEntries(name string) ([]fs.DirEntry, error) {
	dir, err := f.disk.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return f.hides(path.Join(name, entry.Name()), entry.Type())
	}), err
}

func (f *folder) Lstat(name string) (fs.FileInfo, error) {
	target, err := resolve(f, "lstat", name, false)
	if err != nil {
		return nil, err
	}
	if _, isOnDisk, _ := f.typeOnDisk(target); isOnDisk {
		return f.disk.Lstat(target)
	}
	return f.offDisk.Lstat(target)
}

func (f *folder) ReadLink(name string) (string, error) {
	return readLink(f, name)
}

type submoduleEntry struct{ fs.DirEntry }

func (submoduleEntry) IsSubmodule() bool { return true }
