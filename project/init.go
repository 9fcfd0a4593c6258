package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project/internal/draft"
	"github.com/appset/appset/project/internal/projectfile"
	"github.com/appset/appset/source"
)

// A Draft is a project file, and the samples that it names, before they are written.
type Draft struct {
	// Root is the absolute path of the folder that the files go in.
	Root string
	// Files lists the samples, and last the project file.
	Files []DraftFile
	// Sets and Applications count those that the project file leads to.
	Sets, Applications int
	// Notes say what could not be settled, and how to settle it.
	Notes []string
	// Mistakes are the errors of the manifests themselves, which no setting mends.
	Mistakes []*diag.Diagnostic
}

// A DraftFile is one file of a [Draft].
type DraftFile = draft.File

// Init drafts a project file for the repository around dir. It names the roots, and
// copies what the repository shows of Argo CD's settings. Where clusters or rows are
// lacking it invents samples that fit. It tries each draft by building its inventory.
//
// It runs kustomize and helm, uses no network and writes nothing.
func Init(ctx context.Context, dir string) (*Draft, error) {
	if info, err := os.Stat(cmp.Or(dir, ".")); err != nil || !info.IsDir() {
		return nil, userfile.Error(dir, errors.New("there is no such folder"))
	}
	if existing := Find(dir); existing != "" {
		d := projectfile.Errorf(diag.Position{File: existing}, "there is a project file already")
		d.Hint, d.Cause = "edit it, or remove it to start again", fs.ErrExist
		return nil, d
	}
	d := &drafter{root: cmp.Or(topOfWorkTree(userfile.RealPath(dir)), userfile.RealPath(dir)), builds: &source.Cache{}, hasRows: map[string]bool{}}
	if err := d.survey(ctx); err != nil {
		return nil, err
	}

	// Each step may bring more of the tree into sight, which may need the others again.
	const mostRounds = 6
	inv := d.try(ctx)
	for range mostRounds {
		if !d.addRepos(ctx, inv) && !d.addCharts(ctx, inv) && !d.addRows(ctx, inv) && !d.addClusters(ctx, inv) {
			break
		}
		inv = d.try(ctx)
	}
	d.addNamespace(inv)
	d.addInstallations(inv)
	d.ArgoCD = isAllStock(inv)
	d.skipWhatCannotRun(inv)
	return d.finish(ctx)
}

// Write writes the files. If one of them exists, or cannot be written, it leaves
// the folder as it was.
func (d *Draft) Write() (err error) {
	root, err := os.OpenRoot(d.Root)
	if err != nil {
		return userfile.Error(d.Root, err)
	}
	defer root.Close()
	var created []string
	defer func() {
		for _, name := range slices.Backward(created) {
			if err != nil {
				_ = root.Remove(name) // the first error is the one to report
			}
		}
	}()
	for _, file := range d.Files {
		name := filepath.FromSlash(file.Path)
		if root.Mkdir(filepath.Dir(name), 0o777) == nil {
			created = append(created, filepath.Dir(name))
		}
		out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return userfile.Error(file.Path, err)
		}
		created = append(created, name)
		_, err = out.Write(file.Content)
		if err := cmp.Or(err, out.Close()); err != nil {
			return userfile.Error(file.Path, err)
		}
	}
	return nil
}

// A drafter is the state of one call of [Init]. It works at the top of the
// repository, so a file's name is its path.
type drafter struct {
	draft.Settings
	facts
	root   string
	files  *repofs.Tree
	builds *source.Cache
	notes  []string

	// These say which sets have been given samples.
	hasRows          map[string]bool
	setsWithClusters int
}

func (d *drafter) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *drafter) draftFiles() ([]DraftFile, []string) {
	return d.Files(func(name string) bool { return exists(filepath.Join(d.root, name)) })
}

// open returns the project that the draft would give.
func (d *drafter) open(ctx context.Context) *Project {
	drafted, _ := d.draftFiles()
	files := withDraft{d.files, fstest.MapFS{}}
	for _, file := range drafted {
		files.drafted[file.Path] = &fstest.MapFile{Data: file.Content}
	}
	return Open(ctx, Config{Dir: d.root, Files: files, Builds: d.builds})
}

func (d *drafter) try(ctx context.Context) *inventory.Inventory {
	inv, _ := d.open(ctx).Inventory(ctx, inventory.Options{Depth: inventory.Tree, AsController: true}) // finish reports the end of the context.
	return inv
}

// withDraft is a repository in which some further files can be opened.
type withDraft struct {
	*repofs.Tree
	drafted fstest.MapFS
}

func (f withDraft) holder(name string) fs.FS {
	if f.drafted[name] != nil {
		return f.drafted
	}
	return f.Tree
}

func (f withDraft) Open(name string) (fs.File, error)      { return f.holder(name).Open(name) }
func (f withDraft) Stat(name string) (fs.FileInfo, error)  { return fs.Stat(f.holder(name), name) }
func (f withDraft) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(f.holder(name), name) }

// isAllStock reports whether there are sets, and Argo CD's own result is known for each.
func isAllStock(inv *inventory.Inventory) bool {
	sets := setsOf(inv)
	return len(sets) > 0 && !slices.ContainsFunc(sets, func(n *inventory.Node) bool { return !n.Set.IsAsInArgoCD })
}

func setsOf(inv *inventory.Inventory) []*inventory.Node {
	return slices.DeleteFunc(slices.Collect(inv.All()), func(n *inventory.Node) bool { return n.Set == nil || n.Repeats != nil })
}

// skipWhatCannotRun skips each set that fails for want of an input, so that it does not
// stop the others from being checked. A set with a mistake of its own is left to fail.
func (d *drafter) skipWhatCannotRun(inv *inventory.Inventory) {
	isSkipped := map[string]bool{}
	for n := range inv.All() {
		if n.Gap == nil || n.Application != nil || !slices.ContainsFunc(n.Diagnostics, isError) {
			continue
		}
		entry := draft.Entry{Value: filepath.ToSlash(n.File)}
		if n.Set != nil && n.Name != "" {
			entry.Value = qualifiedName(n)
		}
		problem := strings.TrimSuffix(gitrepo.Redact(strings.Join(strings.Fields(n.Gap.Message), " ")), ".")
		// Real inputs have the same parameters as the samples, so they would not mend a typo.
		mayBeTheSamples := !strings.HasPrefix(n.Gap.Cure, "did you mean") && !slices.ContainsFunc(n.Diagnostics, func(d *diag.Diagnostic) bool {
			return isError(d) && len(d.Rows) == 0 && d.Code != diag.Input
		})
		switch {
		case n.Gap.Reason == source.NotHere || n.Gap.Reason == source.MissingProgram:
			entry.Comment = "It cannot run here: " + problem + "."
		case n.Set != nil && len(n.Set.Invented()) > 0 && mayBeTheSamples:
			entry.Comment = "It fails with the samples, and may need real clusters or rows: " + problem + "."
		case n.Set == nil && d.isTemplate(n.File):
			entry.Comment = "Another tool fills it in. Pipe that tool's output to 'appset validate -'."
		default:
			continue
		}
		if !isSkipped[entry.Value] {
			isSkipped[entry.Value], d.Skip = true, append(d.Skip, entry)
			d.note("%s is skipped. %s Once that is settled, remove it from skip.", entry.Value, entry.Comment)
		}
	}
}

func isError(d *diag.Diagnostic) bool { return d.Severity == diag.Error }

func qualifiedName(n *inventory.Node) string { return strings.TrimPrefix(n.Namespace+"/"+n.Name, "/") }

// finish tries the draft once more, to say what it gives.
func (d *drafter) finish(ctx context.Context) (*Draft, error) {
	result := &Draft{Root: d.root}
	p := d.open(ctx)
	inv, err := p.Inventory(ctx, inventory.Options{Depth: inventory.Tree, Report: func(_ *inventory.Node, message *diag.Diagnostic) {
		if isError(message) {
			result.Mistakes = append(result.Mistakes, message)
		}
	}})
	if err != nil {
		return nil, err
	}
	if found := otherLanguagesIn(inv); found != "" {
		d.note("This is a gap until you exclude it: %s.", found)
	}
	if err := p.CheckFound(inv, inventory.KindSet, inventory.KindApplication); err != nil {
		return nil, &diag.Diagnostic{
			Severity: diag.Error, Code: diag.NoApplicationSet, Position: diag.Position{File: d.root}, Hint: strings.Join(d.notes, " "),
			Message: "no manifest, overlay or chart in this repository has an ApplicationSet or an Application",
		}
	}
	for n := range inv.All() {
		switch {
		case n.Repeats != nil:
		case n.Set != nil && n.Gap == nil:
			result.Sets++
		case n.Application != nil:
			result.Applications++
		}
	}
	result.Files, result.Notes = d.draftFiles()
	result.Notes = append(result.Notes, d.notes...)
	return result, nil
}
