package source

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"path"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/suggest"
	"github.com/appset/appset/internal/userfile"
)

// A loader is the state of one call of Prepare. All reading goes through it, so
// that the build's inputs and its digest cannot miss anything.
type loader struct {
	*Build
	ctx       context.Context
	app       *api.Application
	localOnly bool
	hash      hash.Hash
	overrides []overriddenField

	// These are those of the source that is being read.
	index     int
	field     string
	variables variables
}

// record adds texts to the build's digest.
func (l *loader) record(texts ...string) {
	for _, text := range texts {
		l.recordBytes([]byte(text))
	}
}

// recordBytes writes the length first, so that no two lists of values give the same bytes.
func (l *loader) recordBytes(value []byte) {
	l.hash.Write(binary.AppendUvarint(nil, uint64(len(value))))
	l.hash.Write(value)
}

func (r *Renderer) limits() config.Limits { return config.Limits(r.Limits).OrDefault() }

// fail records why the build cannot run. The caller may add to the result.
func (l *loader) fail(reason Reason, at diag.Position, format string, args ...any) *Unknown {
	problem := &Unknown{Reason: reason, Position: at, Field: l.field, Message: gitrepo.Redact(fmt.Sprintf(format, args...))}
	l.Problems = append(l.Problems, problem)
	l.record(string(reason))
	return problem
}

// failWith records an error of reading, or of one of the Renderer's functions.
func (l *loader) failWith(reason Reason, at diag.Position, err error) *Unknown {
	d := diag.All(err)[0]
	switch {
	case d.Code == diag.Limit || l.ctx.Err() != nil:
		reason = OverLimit
	case errors.Is(err, gitrepo.ErrNotFetched):
		reason = NotHere
	}
	problem := l.fail(reason, cmp.Or(at, d.Position), "%s", d.Message)
	problem.Cure, problem.Cause = d.Hint, err
	return problem
}

func (l *loader) notice(code diag.Code, at diag.Position, message, hint string) {
	l.Notices = append(l.Notices, &diag.Diagnostic{Severity: diag.Notice, Code: code, Position: at, Field: l.field, Message: message, Hint: hint})
}

func inFile(tree *repofs.Tree, name string) diag.Position {
	return diag.Position{File: tree.Name(name)}
}

// openRepo returns nil after an error.
func (l *loader) openRepo(url, revision string, at diag.Position) *repofs.Tree {
	if l.renderer.OpenRepo == nil {
		l.fail(NotHere, at, "the repository %s is not at hand", url)
		return nil
	}
	files, err := l.renderer.OpenRepo(l.ctx, url, revision)
	if err != nil {
		l.record(url, revision)
		l.failWith(NotHere, at, err)
		return nil
	}
	return repofs.New(files, func(name string) string { return name }, l.renderer.limits())
}

// download returns nil after an error.
func (l *loader) download(url string, role Role, at diag.Position) *repofs.File {
	l.record(url)
	if l.renderer.OpenURL == nil {
		l.fail(NotHere, at, "%s is remote", url).Cure = passFetch
		return nil
	}
	content, err := l.renderer.OpenURL(l.ctx, url)
	if err != nil {
		l.failWith(NotHere, at, err)
		return nil
	}
	return l.addInput(Input{File: gitrepo.Redact(url), Role: role, file: repofs.NewFile(content)})
}

const passFetch = "pass --fetch"

func (l *loader) addInput(in Input) *repofs.File {
	l.Inputs = append(l.Inputs, in)
	l.record(in.Path)
	l.recordBytes(in.file.Sum[:])
	return in.file
}

// read makes a file an input. Its links have been followed. It returns nil after an error.
func (l *loader) read(tree *repofs.Tree, name string, role Role) *repofs.File {
	file, err := tree.Read(name)
	if err != nil {
		l.failWith(Broken, diag.Position{}, err)
		return nil
	}
	return l.addInput(Input{tree.Name(name), name, role, file})
}

// findFile returns the path of the first of some files that a folder has, or "".
func findFile(tree *repofs.Tree, dir string, names ...string) string {
	for _, name := range names {
		if file, isFolder, err := tree.Resolve(path.Join(dir, name)); err == nil && !isFolder {
			return file
		}
	}
	return ""
}

// failToFind records that a name, which the user wrote in another way, leads to nothing.
func (l *loader) failToFind(tree *repofs.Tree, name, written string, at diag.Position, err error) *Unknown {
	l.record(name, tree.SubmoduleCommit(path.Clean(name)))
	switch {
	case errors.Is(err, repofs.ErrOutside):
		return l.fail(Broken, at, "%s leads outside the repository", written)
	case !errors.Is(err, fs.ErrNotExist):
		return l.failWith(Broken, at, userfile.Error(tree.Name(name), err))
	}
	problem := l.fail(NotFound, at, "%s does not exist, or Git ignores it", written)
	problem.Cure = nearestPath(tree, path.Clean(name), written)
	return problem
}

// nearestPath suggests another spelling for the first step of a path that is not there.
func nearestPath(tree *repofs.Tree, name, written string) string {
	for ; name != "."; name = path.Dir(name) {
		entries, err := tree.ReadDir(path.Dir(name))
		if err != nil {
			continue
		}
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name()
		}
		missing := path.Base(name)
		if near, i := suggest.Nearest(missing, names), strings.LastIndex(written, missing); near != "" && i >= 0 {
			return fmt.Sprintf("did you mean %q?", written[:i]+near+written[i+len(missing):])
		}
		break
	}
	return ""
}

// list returns a folder's entries, or none after an error.
func (l *loader) list(tree *repofs.Tree, dir string) []fs.DirEntry {
	entries, err := tree.ReadDir(dir)
	if err != nil {
		l.failToFind(tree, dir, dir, diag.Position{}, err)
	}
	return entries
}
