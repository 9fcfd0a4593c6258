package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/repofs"
)

// jsonnetDepth is how deep calls may nest. It is go-jsonnet's default, and so Argo CD's.
const jsonnetDepth = 500

// evaluateJsonnet returns a file's JSON. It is part of preparing, since only the
// evaluation shows which files are imported.
func (l *loader) evaluateJsonnet(at folder, name string, settings *api.Jsonnet) (output string, ok bool) {
	ctx, cancel := l.renderer.withTimeout(l.ctx, "Jsonnet")
	defer cancel()
	imports := &importer{ctx: ctx, tree: at.tree, folders: []string{at.dir}, read: map[string]jsonnet.Contents{}}
	for _, lib := range settings.Libs {
		dir := path.Clean(strings.TrimLeft(lib, "/"))
		if !fs.ValidPath(dir) {
			l.failToFind(at.tree, dir, "the library "+lib, diag.Position{}, repofs.ErrOutside).Field += ".directory.jsonnet.libs"
			return "", false
		}
		imports.folders = slices.Insert(imports.folders, 0, dir)
	}
	vm := jsonnet.MakeVM()
	vm.MaxStack = jsonnetDepth
	vm.Importer(imports)
	vm.SetTraceOut(io.Discard)
	l.setVariables(settings.ExtVars, vm.ExtVar, vm.ExtCode)
	l.setVariables(settings.TLAs, vm.TLAVar, vm.TLACode)

	// A function of Jsonnet's own library cannot be stopped, only left behind.
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		makeStoppable(vm, "", name, map[string]bool{})
		text, err = vm.EvaluateFile(name)
		done <- err
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	for _, imported := range imports.files() {
		l.read(at.tree, imported, Template)
	}

	switch limit := l.renderer.limits().InputBytes; {
	case ctx.Err() != nil:
		l.failWith(OverLimit, inFile(at.tree, name), context.Cause(ctx))
	case err != nil && imports.unreadable != "":
		l.failToFind(at.tree, imports.unreadable, imports.unreadable, inFile(at.tree, name), imports.err)
	case err != nil:
		message, _, _ := strings.Cut(err.Error(), "\n")
		l.fail(Broken, inFile(at.tree, name), "Jsonnet failed: %s", message)
	case int64(len(text)) > limit:
		l.fail(OverLimit, diag.Position{}, "%s gives more than the limit of %d bytes (Limits.InputBytes)", at.tree.Name(name), limit)
	default:
		return text, true
	}
	return "", false
}

// setVariables substitutes in place, as Argo CD does. So the next file of the source
// gets values that have been substituted once more.
func (l *loader) setVariables(variables []api.JsonnetVar, setText, setCode func(name, value string)) {
	for i := range variables {
		v := &variables[i]
		v.Value = l.variables.expand(v.Value)
		if isTrue(v.Code) {
			setCode(v.Name, v.Value)
		} else {
			setText(v.Name, v.Value)
		}
	}
}

// clockFile is no file's name. Importing it fails once the time is up.
const clockFile = "\x00clock"

// makeStoppable has each function of a file, and of those that it imports, import
// clockFile when it is called. go-jsonnet has no other way to end an evaluation. It
// keeps the trees that it has parsed, so the evaluation uses these.
func makeStoppable(vm *jsonnet.VM, from, name string, seen map[string]bool) {
	tree, found, err := vm.ImportAST(from, name)
	if err != nil || seen[found] { // The evaluation reports an error, if it needs the file.
		return
	}
	seen[found] = true
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		for _, child := range toolutils.Children(node) {
			visit(child)
		}
		switch node := node.(type) {
		case *ast.Import:
			makeStoppable(vm, found, node.File.Value, seen)
		case *ast.Function:
			clock := &ast.ImportStr{File: &ast.LiteralString{Value: clockFile}}
			inTime := &ast.Binary{Left: clock, Op: ast.BopLessEq, Right: &ast.LiteralString{}}
			checked := &ast.Conditional{Cond: inTime, BranchTrue: node.Body, BranchFalse: node.Body}
			checked.SetFreeVariables(node.Body.FreeVariables())
			node.Body = checked
		}
	}
	visit(tree)
}

// An importer finds the files that Jsonnet imports, inside the repository.
type importer struct {
	ctx     context.Context
	tree    *repofs.Tree
	folders []string // to search after the importing file's own

	mu   sync.Mutex
	read map[string]jsonnet.Contents
	// unreadable is a file that may be there and cannot be read, and err says why.
	unreadable string
	err        error
}

var noContents = jsonnet.MakeContents("")

func (i *importer) Import(from, name string) (jsonnet.Contents, string, error) {
	if name == clockFile {
		return noContents, name, i.ctx.Err()
	}
	if path.IsAbs(name) {
		return noContents, "", repofs.ErrOutside
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, dir := range slices.Concat([]string{path.Dir(from)}, i.folders) {
		found := path.Join(dir, name)
		if contents, ok := i.read[found]; ok {
			return contents, found, nil
		}
		resolved, _, err := i.tree.Resolve(found)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var file *repofs.File
		if err == nil {
			file, err = i.tree.Read(resolved)
		}
		if err != nil {
			i.unreadable, i.err = found, err
			return noContents, "", err
		}
		i.read[found] = jsonnet.MakeContentsRaw(file.Data)
		return i.read[found], found, nil
	}
	return noContents, "", fmt.Errorf("the import %q is neither beside its file nor in the libs", name)
}

// files lists what has been imported, with links followed.
func (i *importer) files() (names []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for name := range i.read {
		resolved, _, _ := i.tree.Resolve(name) // It has been read.
		names = append(names, resolved)
	}
	slices.Sort(names)
	return names
}
