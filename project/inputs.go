package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/project/internal/draft"
	"github.com/appset/appset/project/internal/projectfile"
)

// inputs are what the sets of one installation share.
type inputs struct {
	rows       map[rowScope]*supply[generator.Row]
	generators map[string]generator.Generator
	folders    []standIn
	// messages are the warnings and notices of reading the files.
	messages []*diag.Diagnostic
}

// A rowScope says which generators get some rows. An empty set stands for all.
type rowScope struct{ kind, set string }

// A supply is the clusters or rows of some files.
type supply[T any] struct {
	items    []T
	files    int
	digest   string
	invented []string   // those of the files that say that they are samples
	saved    []location // folders of saved rows, which yield to a live generator as samples do
}

func (s *supply[T]) isOnlyInvented() bool { return len(s.invented) == s.files }

// An inputFile is a file of clusters, rows or the like.
type inputFile struct {
	location
	at diag.Position // where the project file names it; zero if the caller did
}

func (l *loader) writtenInput(ctx context.Context, written projectfile.Path) inputFile {
	at := l.inRepository(ctx, written.Value)
	if l.isPrivateInput(ctx, at) {
		at.files = nil
	}
	return inputFile{at, written.At}
}

// isPrivateInput reports whether a file lies in the folder .appset and Git
// ignores it. Other ignored files may hold secrets, but these are meant for us.
func (l *loader) isPrivateInput(ctx context.Context, at location) bool {
	if _, err := l.stat(at); !errors.Is(err, fs.ErrNotExist) || !repofs.Within(at.path, path.Join(l.projectDir(), draft.SamplesDir)) {
		return false
	}
	workTree, err := l.openFolder(ctx, l.root)
	if err != nil {
		return false
	}
	_, err = fs.Stat(workTree, at.path)
	name := filepath.Join(l.root, at.path)
	return errors.Is(err, fs.ErrNotExist) && l.isFile(location{name: name}) && userfile.RealPath(name) == name
}

// loadInputs reads an installation's files, and completes its Settings.
func (l *loader) loadInputs(ctx context.Context, in *installation) {
	if isTrue(cmp.Or(l.NewGlobbing, in.written.NewGlobbing)) {
		in.Options = append(in.Options, appset.WithNewGlobbing())
	}
	in.Err = errors.Join(l.loadFolders(ctx, in), l.loadTarget(ctx, in), l.loadClusters(ctx, in), l.loadRows(ctx, in))
	in.Skips, in.Renderer = l.skipList(in), l.rendererFor(in)
	in.Inputs = func(set *Set, onSample func(file, what string) error) []appset.Option {
		return append(l.inputsFor(in, set, onSample), l.Options...)
	}
	if l.Generators != nil {
		in.generators = l.Generators(Installation{in.Name, func(context.Context) ([]generator.Cluster, error) { return in.Clusters, in.NoClusters }})
	}
}

// skipList returns the look-up in the project file's key skip.
func (l *loader) skipList(in *installation) func(names, files []string) (diag.Position, bool) {
	byName, byPath := map[string]diag.Position{}, map[string]diag.Position{}
	for _, entry := range slices.Backward(in.written.Skip) {
		byName[entry.Value], byPath[path.Join(l.projectDir(), entry.Value)] = entry.At, entry.At
	}
	return func(names, files []string) (diag.Position, bool) {
		for _, name := range names {
			if at, isListed := byName[name]; isListed {
				return at, true
			}
		}
		for i := 0; i < len(files) && len(byPath) > 0; i++ {
			if at, isListed := byPath[l.project.RepoPath(files[i])]; isListed {
				return at, true
			}
		}
		return diag.Position{}, false
	}
}

func (l *loader) readInput(in *installation, file inputFile) ([]byte, error) {
	if file.at.File != "" {
		if err := l.checkExists(file.location, file.at); err != nil {
			return nil, err
		}
	}
	return l.read(file.location, in.Limits)
}

// parseOptions are those for a file of clusters or rows.
func (in *installation) parseOptions(listen func(*diag.Diagnostic)) []appset.Option {
	options := []appset.Option{
		appset.WithLimits(in.Limits), appset.WithDeny(in.Policy.Deny...), appset.WithAllow(in.Policy.Allow...),
		appset.WithWarnings(listen), appset.WithNotices(listen),
	}
	if in.Policy.Strict {
		options = append(options, appset.WithStrict())
	}
	return options
}

func (l *loader) loadTarget(ctx context.Context, in *installation) error {
	written := in.written.Target
	release, file := l.Target, inputFile{location: l.namedInput(l.Target)}
	if l.Target == "" && written.Value == "" {
		return nil
	}
	if l.Target == "" {
		name, err := projectfile.Resolve(l.projectDir(), written.Value)
		if err != nil {
			return projectfile.Errorf(written.At, "%v", err)
		}
		release, file = written.Value, l.writtenInput(ctx, projectfile.Path{Value: name, At: written.At})
	}
	target, err := l.readTarget(in, release, file)
	if err == nil {
		in.Options = append(in.Options, appset.WithTarget(target))
	}
	if !l.isFile(file.location) {
		in.Release = release
	}
	return err
}

func (l *loader) readTarget(in *installation, release string, file inputFile) (*appset.Target, error) {
	if l.isFile(file.location) {
		crd, err := l.readInput(in, file)
		if err != nil {
			return nil, err
		}
		return appset.CRDTarget(file.label(), crd)
	}
	target, err := appset.ReleaseTarget(release)
	if err != nil {
		return nil, projectfile.Errorf(file.at, "the target names no file, so it is taken for a release: %s", diag.All(err)[0].Message)
	}
	return target, nil
}

// addFile adds the clusters or rows of a file to a supply.
func addFile[T any](l *loader, in *installation, to *supply[T], file inputFile, parse func(string, []byte, ...appset.Option) ([]T, error)) error {
	content, err := l.readInput(in, file)
	if err != nil {
		return err
	}
	items, err := parse(file.label(), content, in.parseOptions(func(d *diag.Diagnostic) { in.messages = append(in.messages, d) })...)
	to.digest += string(repofs.NewFile(content).Sum[:])
	to.items = append(to.items, items...)
	to.files++
	if isInvented(content) {
		to.invented = append(to.invented, file.label())
	}
	return err
}

func isInvented(content []byte) bool {
	const top = 1024 // bytes
	return strings.Contains("\n"+outline.Text(content[:min(len(content), top)]), "\n"+draft.InventedMark)
}

// loadRows reads the files of rows. The caller's for a kind replace all of the
// project file's for that kind.
func (l *loader) loadRows(ctx context.Context, in *installation) (err error) {
	in.rows = map[rowScope]*supply[generator.Row]{}
	add := func(scope rowScope, file inputFile) {
		in.rows[scope] = cmp.Or(in.rows[scope], &supply[generator.Row]{})
		if l.isFolder(file.location) {
			in.rows[scope].saved = append(in.rows[scope].saved, file.location)
			return
		}
		err = errors.Join(err, addFile(l, in, in.rows[scope], file, appset.ParseRows))
		in.InputsDigest += in.rows[scope].digest
	}
	for _, f := range l.Rows {
		add(rowScope{kind: f.Kind}, inputFile{location: l.namedInput(f.File)})
	}
	for _, f := range in.written.Params {
		if !slices.ContainsFunc(l.Rows, func(own RowFile) bool { return own.Kind == f.Kind.Value }) {
			add(rowScope{f.Kind.Value, f.Set.Value}, l.writtenInput(ctx, f.File))
		}
	}
	return err
}

// inputsFor returns the options that supply a set's repositories and rows.
func (l *loader) inputsFor(in *installation, set *Set, onSample func(file, what string) error) []appset.Option {
	options := []appset.Option{appset.WithRepos(l.reposFor(in, filepath.Dir(set.File)))}
	kinds := slices.Concat(generators.SuppliedKinds, slices.Collect(maps.Keys(in.generators)))
	for scope := range in.rows {
		if scope.set == "" || l.rowFileFor(in, set, scope.kind) != nil {
			kinds = append(kinds, scope.kind)
		}
	}
	rows := l.rowsFor(in, set, onSample)
	for _, kind := range kinds {
		options = append(options, appset.WithGenerator(kind, rows))
	}
	return options
}

// missingInput stands in for the library's error, which would name a Go option.
func (l *loader) missingInput(message, flags, key string) error {
	hint := "pass " + flags
	if l.file != nil {
		hint = "add to " + key + " in " + l.project.File + ", or " + hint
	}
	return &diag.Diagnostic{Severity: diag.Error, Code: diag.MissingInput, Message: message, Hint: hint}
}

// rowFileFor returns the narrowest supply of rows that serves a set, or nil.
func (l *loader) rowFileFor(in *installation, set *Set, kind string) *supply[generator.Row] {
	namespace := cmp.Or(set.Namespace, in.written.Namespace.Value)
	return cmp.Or(in.rows[rowScope{kind, namespace + "/" + set.Name}], in.rows[rowScope{kind, set.Name}], in.rows[rowScope{kind: kind}])
}

func (l *loader) rowsFor(in *installation, set *Set, onSample func(file, what string) error) generator.Func {
	return func(ctx context.Context, request generator.Request) ([]generator.Row, error) {
		flags := "--params " + request.Kind + "=FILE"
		if spec := request.Spec.Plugin; spec != nil {
			if plugin, ok := l.Plugins[spec.ConfigMapRef.Name]; ok {
				return plugin.Rows(ctx, request)
			}
			flags = "--plugin " + spec.ConfigMapRef.Name + "=URL, or " + flags
		} else if other, ok := generators.FlagForRealRows[request.Kind]; ok {
			flags += ", or " + other
		}
		rows, own := l.rowFileFor(in, set, request.Kind), in.generators[request.Kind]
		switch {
		case own != nil && (rows == nil || rows.isOnlyInvented()):
			return own.Rows(ctx, request)
		case rows == nil:
			return nil, l.missingInput("no rows were supplied for the "+request.Kind+" generator", flags, "params")
		}
		saved, err := l.savedRows(in, rows.saved, request)
		for _, file := range rows.invented {
			err = errors.Join(err, onSample(file, "rows"))
		}
		return append(saved, rows.items...), err
	}
}
