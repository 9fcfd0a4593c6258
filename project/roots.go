package project

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/inventory"
)

// rootsOf returns where an installation's inventory may start.
func (l *loader) rootsOf(ctx context.Context, in *installation, depth inventory.Depth) (roots []*inventory.Root) {
	if in.Err != nil {
		roots = append(roots, &inventory.Root{Settings: in.Settings, File: diag.All(in.Err)[0].Position.File, Err: in.Err})
	}
	// A search passes over a file that is also named, or that another search found.
	isTaken := map[string]bool{}
	for _, p := range in.paths {
		isTaken[l.realName(p.location)] = true
	}
	for _, p := range in.paths {
		s := &search{loader: l, in: in, searchPath: p, knowsBuilds: l.file != nil || depth == inventory.Tree, followsParents: depth == inventory.Tree}
		l.searches = append(l.searches, s)
		switch _, err := l.stat(p.location); {
		case p.name != Stdin && errors.Is(err, fs.ErrNotExist):
			s.absent = userfile.Error(p.name, err)
			if p.fromProjectFile() {
				s.absent = diag.All(l.checkExists(p.location, p.at))[0]
			}
		case p.fromProjectFile() && err != nil:
			s.roots = []*inventory.Root{{Settings: in.Settings, File: p.name, Err: l.checkExists(p.location, p.at)}}
		case l.isFolder(p.location):
			s.searchFolder(ctx)
		default:
			root := &inventory.Root{Settings: in.Settings, File: p.label(), Key: l.realName(p.location), AsWritten: p.asWritten}
			root.Content, root.Err = l.read(p.location, in.Limits)
			if root.Err != nil {
				root.Content = nil
			}
			s.roots = []*inventory.Root{root}
		}
		for _, root := range s.roots {
			if !root.IsFound || root.Key == "" || !isTaken[root.Key] {
				isTaken[root.Key], roots = true, append(roots, root)
			}
		}
	}
	for _, s := range in.sources {
		roots = append(roots, s.Root)
	}
	return roots
}

// Absent returns an error for each path that the last inventory was to read, and
// that does not exist. That is no gap, since nothing can lie there.
func (p *Project) Absent() (absent []*diag.Diagnostic) {
	for _, s := range p.loader.searches {
		isKnown := slices.ContainsFunc(absent, func(d *diag.Diagnostic) bool { return s.absent != nil && d.Error() == s.absent.Error() })
		if s.absent != nil && !isKnown && slices.Contains(p.loader.chosen, s.in) {
			absent = append(absent, s.absent)
		}
	}
	return absent
}

// CheckFound keeps a mistyped or stale path from passing for one that deploys nothing.
// It fails if a path does not exist, or if a path of the caller's, or the whole project,
// has neither a gap nor anything of the given kinds. [inventory.KindObject] counts only for
// a path of the caller's.
func (p *Project) CheckFound(inv *inventory.Inventory, kinds ...inventory.Kind) error {
	l := p.loader
	var errs []error
	for _, d := range p.Absent() {
		errs = append(errs, d)
	}
	counts := map[string]bool{} // by file
	for _, root := range inv.Roots {
		for n := range root.All() {
			if slices.Contains(kinds, n.Kind) || n.Gap != nil && n.Gap.Reason != inventory.OtherLanguage && (n.Gap.HoldsSets || n.Kind != inventory.KindApplication) {
				counts[n.File], counts[root.File], counts[l.realName(l.named(n.File))] = true, true, true
			}
			if n.Kind == inventory.KindSet && len(l.Paths) == 0 {
				break
			}
		}
	}
	if slices.Contains(kinds, inventory.KindObject) && len(l.Paths) > 0 {
		for _, o := range objectsOf(inv) {
			counts[o.File], counts[l.realName(l.named(o.File))] = true, true
		}
	}
	what := "ApplicationSet"
	if slices.Contains(kinds, inventory.KindApplication) {
		what += " or Application"
	}
	fail := func(file, message string) {
		errs = append(errs, &diag.Diagnostic{
			Severity: diag.Error, Code: diag.NoApplicationSet, Position: diag.Position{File: file}, Message: message, Hint: otherLanguagesIn(inv),
		})
	}
	for _, s := range l.searches {
		switch {
		case s.absent != nil || slices.ContainsFunc(s.roots, func(root *inventory.Root) bool { return counts[root.File] || counts[root.Key] }):
		case s.fromProjectFile():
		case l.isFolder(s.location):
			fail(s.name, "no .yaml, .yml or .json file in this folder has an "+what)
		default:
			fail(s.label(), "the file holds no "+what)
		}
	}
	if len(errs)+len(counts) == 0 {
		fail(p.File, "no "+what+" was found in the paths and sources that were read")
	}
	return errors.Join(errs...)
}

// otherLanguagesIn says which files seem to have a set or an Application that cannot be read, or returns "".
func otherLanguagesIn(inv *inventory.Inventory) string {
	var files []string
	for _, root := range inv.Roots {
		if root.Gap != nil && root.Gap.Reason == inventory.OtherLanguage {
			files = append(files, root.File)
		}
	}
	if len(files) == 0 {
		return ""
	}
	return "a set or an Application seems to be in " + strings.Join(files, ", ") + ", which no Application deploys and which is not YAML"
}

// objectsOf returns the AppProjects and settings of all installations.
func objectsOf(inv *inventory.Inventory) (objects []*inventory.Object) {
	seen := map[*inventory.Installation]bool{}
	for n := range inv.All() {
		if in := n.Installation; !seen[in] {
			seen[in] = true
			objects = slices.Concat(objects, in.Projects, in.Config)
		}
	}
	return objects
}
