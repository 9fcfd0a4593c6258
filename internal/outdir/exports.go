package outdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/staging"
	"github.com/appset/appset/internal/userfile"
)

// An Export is one rewritten ApplicationSet.
type Export struct {
	Installation, Namespace, Name string

	Origin string        // its file, overlay or chart, as a path from the top of the repository
	At     diag.Position // of the original's name
	Body   string
}

// Exports is a folder of exports. Each installation has a folder of its own in
// it, since each is deployed apart. Several repositories may share it.
type Exports struct {
	Dir    string
	Root   string // the top of the repository that is exported
	Limits appset.Limits

	// Check reports each difference as an error, in place of planning to mend it.
	Check bool

	// HasProjectFile says that an earlier release may have given installations their folders.
	HasProjectFile bool
	// IgnoresProjectFile says that the installations are not known, so their folders are left alone.
	IgnoresProjectFile bool
	// Only, if not empty, is the one installation that was read.
	Only string

	// Searched holds the paths that were read. It is empty for the whole project.
	Searched []string
	// Unread holds the origins, and the folders of origins, that were passed over.
	Unread []string
	// Built holds the overlays and charts that were built, whether they had a set or not.
	Built []string

	// Notice gets a message for each export that is removed, or kept in doubt.
	Notice func(*diag.Diagnostic)
}

// An exportPlanner has what one call of [Exports.Plan] has found out.
type exportPlanner struct {
	Exports
	repository *repository
	origins    map[string]bool // of this run's exports
	errs       []error
	// hasInstallations is true if this run writes below Dir, and not into it.
	hasInstallations bool
}

// Plan returns the changes that bring the folder up to date. They also remove
// each export that came from this repository and whose original is gone.
func (f Exports) Plan(ctx context.Context, exports []Export) ([]staging.Replacement, error) {
	repository, err := openRepository(ctx, f.Root)
	if err != nil {
		return nil, err
	}
	p := &exportPlanner{Exports: f, repository: repository, origins: map[string]bool{}}
	byFolder := map[string][]Export{}
	for _, e := range exports {
		name := escapeFileName(e.Installation)
		byFolder[name] = append(byFolder[name], e)
		p.origins[e.Origin] = true
		p.hasInstallations = p.hasInstallations || name != ""
	}
	folders, err := f.installationFolders()
	if err != nil {
		return nil, err
	}
	folders = slices.AppendSeq(folders, maps.Keys(byFolder))
	slices.Sort(folders)

	var changes []staging.Replacement
	for _, name := range slices.Compact(folders) {
		dir := filepath.Join(f.Dir, name)
		stored, err := p.readYAMLFiles(dir)
		if err != nil {
			return nil, err
		}
		r := p.planWrites(ctx, dir, stored, byFolder[name])
		r.Remove = p.planRemovals(ctx, name, stored)
		if len(r.Write)+len(r.Remove) > 0 {
			changes = append(changes, r)
		}
	}
	if f.Check || len(p.errs) > 0 {
		return nil, errors.Join(p.errs...)
	}
	return changes, nil
}

// Orphans is for a run that fails for want of sets, and so changes nothing. It returns
// an error for each export whose original is gone.
func (f Exports) Orphans(ctx context.Context) []*diag.Diagnostic {
	f.Check = true
	_, err := f.Plan(ctx, nil)
	orphans := diag.All(err)
	for _, d := range orphans {
		if d.Code == diag.NotExportable {
			d.Hint = "a run that fails removes nothing; if the set is meant to go, remove this file yourself"
		}
	}
	return orphans
}

// installationFolders lists the folders in which an earlier run may have left exports, with ""
// for Dir itself. An installation that has lost its last set still has a folder.
// A submodule or another clone is not among them.
func (f Exports) installationFolders() ([]string, error) {
	if f.Only != "" || f.IgnoresProjectFile {
		return []string{escapeFileName(f.Only)}, nil
	}
	entries, err := readFolder(f.Dir)
	if err != nil {
		return nil, err
	}
	folders := []string{""}
	for _, entry := range entries {
		if !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// This also leaves out a folder that may not be entered, such as lost+found.
		if _, err := os.Lstat(filepath.Join(f.Dir, entry.Name(), ".git")); errors.Is(err, fs.ErrNotExist) {
			folders = append(folders, entry.Name())
		}
	}
	return folders, nil
}

// planWrites returns the change that writes the exports of one folder. It takes the
// files that it deals with out of stored, so that the rest may be stale.
func (p *exportPlanner) planWrites(ctx context.Context, dir string, stored map[string]string, exports []Export) staging.Replacement {
	r := staging.Replacement{Dir: dir}
	var contents strings.Builder
	for i, name := range p.fileNames(exports) {
		e, path := exports[i], filepath.Join(dir, name)
		text, exists := stored[name]
		delete(stored, name)
		old, body := cutHeader(text)
		current := header{origin: e.Origin, repository: p.repository.nameFor(dir), installation: e.Installation}
		isOurs := old.repository == "" || p.repository.isNamed(old.repository, dir)
		isCurrent := sameText(body, e.Body) && (old.origin == e.Origin || old.origin == "") // It may be stored from standard output.
		refuse := func(format string, args ...any) {
			p.errs = append(p.errs, userfile.Error(path, fmt.Errorf("--out-dir would replace "+format, args...)))
		}
		switch {
		case isCurrent && (p.Check || old.repository != "" && old.installation == e.Installation):
			continue
		case p.Check && !exists:
			p.reportStale(path, "there is no export of "+e.Origin)
		case p.Check:
			p.reportStale(path, "this is not the current export of "+e.Origin)
		case old.origin == "" && text != "" && (!isCurrent || userfile.Within(path, e.At.File)):
			refuse("this, and it is not an export; move it, or choose another folder")
		case !isOurs:
			refuse("an export of the repository %s; choose another folder, or remove the file if that is this repository", old.repository)
		case old.origin == "" || old.origin == e.Origin: // The file is new, or is an earlier export of this original.
		case !p.origins[old.origin] && !p.holdsNoSet(ctx, old.origin):
			refuse("the export of %s; export both in one call, or choose another folder", old.origin)
		case !p.repository.exported(ctx, old, path):
			refuse("the export of %s, which may be another repository's; remove it, or choose another folder", old.origin)
		}
		r.Write = append(r.Write, staging.File{Name: name, Size: int64(len(current.String()) + len(e.Body))})
		contents.WriteString(current.String() + e.Body)
	}
	r.Contents = strings.NewReader(contents.String())
	return r
}

// planRemovals returns the stale ones among the files of a folder that this run does not
// write. For the origins that the run has exported, it has written all that belongs there.
func (p *exportPlanner) planRemovals(ctx context.Context, folder string, stored map[string]string) (stale []string) {
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		old, _ := cutHeader(stored[name])
		path := filepath.Join(p.Dir, folder, name)
		notice := &diag.Diagnostic{Severity: diag.Notice, Code: diag.Ignored, Position: diag.Position{File: path}}
		switch {
		case old.origin == "" || p.isUnread(old.origin):
			// It is no export, or nothing is known of its original.
		case p.isOfAnotherCall(old, folder):
		case !p.origins[old.origin] && (!p.isSearched(old.origin) || !p.holdsNoSet(ctx, old.origin)):
			// Its original may still have the set.
		case !p.repository.exported(ctx, old, path):
			if old.repository == "" {
				notice.Message = "this export of " + old.origin + " is kept, since nothing shows that it came from this repository"
				notice.Hint = "remove it yourself if it did; otherwise export again from its own repository"
				p.Notice(notice)
			}
		case p.origins[old.origin] && old.repository == "" && p.hasInstallations != (folder != ""):
			notice.Message = "this export of " + old.origin + " is kept, since another call may have written it into this folder"
			notice.Hint = "remove it yourself if it is left from before the installations changed"
			p.Notice(notice)
		case p.Check && p.origins[old.origin]:
			p.reportStale(path, old.origin+" no longer gives this export")
		case p.Check:
			p.reportStale(path, "the original of this export is no longer in "+old.origin)
		default:
			stale = append(stale, name)
			notice.Message = "this export is removed, since " + old.origin + " no longer gives it"
			p.Notice(notice)
		}
	}
	return stale
}

// isOfAnotherCall reports whether an export was written for another Dir, above or below this one.
func (p *exportPlanner) isOfAnotherCall(h header, folder string) bool {
	if h.repository == "" { // Such a header names no installation either.
		return folder != "" && !p.HasProjectFile
	}
	return escapeFileName(h.installation) != folder
}

func (p *exportPlanner) reportStale(path, message string) {
	p.errs = append(p.errs, &diag.Diagnostic{
		Severity: diag.Error, Code: diag.NotExportable, Position: diag.Position{File: path},
		Message: "stale: " + message, Hint: "run the same command without --check, and commit the result",
	})
}

// fileNames gives each set NAME.yaml, and namesakes NAMESPACE_NAME.yaml.
func (p *exportPlanner) fileNames(exports []Export) (names []string) {
	stemOf := func(e Export) string {
		return cmp.Or(e.Name, strings.TrimSuffix(filepath.Base(e.At.File), filepath.Ext(e.At.File)))
	}
	uses := map[string]int{}
	for _, e := range exports {
		uses[stemOf(e)]++
	}
	owners := map[string]diag.Position{}
	for _, e := range exports {
		name := stemOf(e)
		if uses[name] > 1 {
			name = e.Namespace + "_" + name
		}
		if other, isTaken := owners[name]; isTaken {
			p.errs = append(p.errs, &diag.Diagnostic{
				Severity: diag.Error, Code: diag.DuplicateName, Position: e.At,
				Message: fmt.Sprintf("the set at %s has the same name and namespace, so one export would replace the other", other),
			})
		}
		owners[name] = e.At
		names = append(names, escapeFileName(name)+".yaml")
	}
	return names
}

// escapeFileName also escapes a leading dot, so that no name is hidden or leads out of the folder.
func escapeFileName(name string) string {
	if rest, isDotted := strings.CutPrefix(name, "."); isDotted {
		return "%2E" + url.QueryEscape(rest)
	}
	return url.QueryEscape(name)
}

// readYAMLFiles returns the text of the .yaml files in a folder, which may be absent.
func (f Exports) readYAMLFiles(dir string) (map[string]string, error) {
	entries, err := readFolder(dir)
	texts := map[string]string{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) != ".yaml" {
			continue
		}
		if !entry.Type().IsRegular() {
			texts[entry.Name()] = entry.Type().String() // A link or a folder is no export, and is never replaced.
			continue
		}
		content, err := userfile.ReadAtMost(path, f.Limits.InputBytes)
		if err != nil {
			return nil, userfile.Error(path, err)
		}
		texts[entry.Name()] = strings.ReplaceAll(string(userfile.UTF8(content)), "\r\n", "\n") // Git may have changed them.
	}
	return texts, err
}

// sameText overlooks what an editor may do to the end of a file.
func sameText(stored, current string) bool {
	return strings.TrimSuffix(stored, "\n") == strings.TrimSuffix(current, "\n")
}

// isSearched reports whether this run would have found an origin.
func (p *exportPlanner) isSearched(origin string) bool {
	return len(p.Searched) == 0 || slices.ContainsFunc(p.Searched, func(path string) bool { return userfile.Within(path, p.repository.onDisk(origin)) })
}

// isUnread reports whether an origin may hold a set that this run has not read.
func (p *exportPlanner) isUnread(origin string) bool {
	return slices.ContainsFunc(p.Unread, func(path string) bool { return strings.HasPrefix(origin+"/", path+"/") })
}

// holdsNoSet is true only if that is certain, and so not for a file that cannot be read.
func (p *exportPlanner) holdsNoSet(ctx context.Context, origin string) bool {
	if slices.Contains(p.Built, origin) {
		return !p.isUnread(origin)
	}
	content, err := p.repository.read(ctx, origin, p.Limits.InputBytes+1)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) && origin != "<stdin>"
	}
	_, err = appset.ParseAll(origin, content, appset.WithLimits(p.Limits))
	return slices.ContainsFunc(diag.All(err), func(d *diag.Diagnostic) bool { return d.Code == diag.NoApplicationSet })
}
