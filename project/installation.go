package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/suggest"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project/internal/projectfile"
)

// An installation is the settings of one Argo CD: the caller's, laid over its
// own in the project file, laid over those at the top of that file.
type installation struct {
	written projectfile.Settings // the project file's two layers, merged

	// What to read.
	paths   []searchPath
	sources []*listedSource
	exclude globList

	*inventory.Settings
	inputs
}

// A searchPath is a file or folder to read.
type searchPath struct {
	location
	at diag.Position // where the project file names it; zero if the caller did
	// asWritten is true for one of Config.Manifests.
	asWritten bool
}

func (p searchPath) fromProjectFile() bool { return p.at.File != "" }

// installations returns all that the project file has, or the only one.
func (l *loader) installations(ctx context.Context) []*installation {
	if err := l.readProjectFile(ctx); err != nil {
		l.failWhole(err)
		return nil
	}
	if l.file == nil {
		return []*installation{l.newInstallation("", projectfile.Settings{})}
	}
	top := l.newInstallation("", l.file.Settings)
	l.project.Limits, l.project.Policy = top.Limits, top.Policy
	l.limits = top.Limits
	if len(l.file.Installations) == 0 {
		return []*installation{top}
	}
	var all []*installation
	for _, own := range l.file.Installations {
		all = append(all, l.newInstallation(own.Name.Value, inherit(l.file.Settings, own.Settings)))
	}
	return all
}

func (l *loader) readProjectFile(ctx context.Context) error {
	name := l.findProjectFile()
	if name == "" {
		return nil
	}
	l.project.Root, l.project.File = l.root, l.nameOf(name)
	files, err := l.repository(ctx)
	if err != nil {
		return userfile.Error(l.project.File, err)
	}
	at := location{l.project.File, files, name}
	if info, err := os.Lstat(l.onDisk(at.name)); l.revision == nil && err == nil && info.Mode().IsRegular() {
		at.files = nil // The file counts even if Git ignores it.
	}
	content, err := l.read(at, appset.Limits{})
	if err != nil {
		return err
	}
	l.project.content = content
	l.file, err = projectfile.Read(at.name, path.Dir(name), content)
	return err
}

// findProjectFile returns the project file's path in the repository, or "". The
// one that all the caller's paths lie under wins over that of the current folder.
// On the disk, that also settles which repository is meant.
func (l *loader) findProjectFile() string {
	if l.NoProjectFile {
		return ""
	}
	var ofPaths []string
	for _, name := range slices.Concat(l.Paths, l.Manifests) {
		ofPaths = append(ofPaths, l.projectFileFor(name))
	}
	file := l.projectFileFor(".")
	if shared := slices.Compact(ofPaths); len(shared) == 1 && shared[0] != "" {
		file = shared[0]
	}
	if file == "" {
		return ""
	}
	if l.revision == nil {
		l.root = cmp.Or(topOfWorkTree(filepath.Dir(file)), filepath.Dir(file))
	}
	name, _ := l.repoPath(file)
	return name
}

// projectFileFor is like [Find] for a name that the caller gave.
func (l *loader) projectFileFor(name string) string {
	dir, inside := l.repoPath(name)
	switch {
	case name == Stdin || l.revision != nil && !inside:
		return ""
	case l.revision == nil:
		return Find(l.onDisk(name))
	}
	for ; ; dir = path.Dir(dir) {
		file := path.Join(dir, projectfile.Name)
		if _, err := fs.Lstat(l.revision, file); err == nil {
			return filepath.Join(l.root, file)
		}
		if dir == "." {
			return ""
		}
	}
}

// projectDir returns the project file's folder, as a path in the repository.
func (l *loader) projectDir() string { return path.Dir(l.project.RepoPath(l.project.File)) }

// inherit lays an installation's own settings over those at the top of the file.
func inherit(top, own projectfile.Settings) projectfile.Settings {
	if own.Paths == nil && own.Sources == nil {
		own.Paths, own.Sources = top.Paths, top.Sources
	}
	if own.Clusters == nil {
		own.Clusters = top.Clusters
	}
	own.Namespace, own.Target = cmp.Or(own.Namespace, top.Namespace), cmp.Or(own.Target, top.Target)
	own.Branch = cmp.Or(own.Branch, top.Branch)
	own.ArgoCD, own.NewGlobbing = cmp.Or(own.ArgoCD, top.ArgoCD), cmp.Or(own.NewGlobbing, top.NewGlobbing)
	own.Strict = cmp.Or(own.Strict, top.Strict)
	own.KubeVersion, own.ControllerPolicy = cmp.Or(own.KubeVersion, top.KubeVersion), cmp.Or(own.ControllerPolicy, top.ControllerPolicy)
	own.KustomizeBuildOptions = cmp.Or(own.KustomizeBuildOptions, top.KustomizeBuildOptions)
	own.APIVersions, own.Opaque = slices.Concat(own.APIVersions, top.APIVersions), slices.Concat(own.Opaque, top.Opaque)
	own.Exclude = slices.Concat(own.Exclude, top.Exclude)
	own.Skip = slices.Concat(own.Skip, top.Skip)
	own.Repos = slices.Concat(own.Repos, top.Repos)
	own.Params = slices.Concat(own.Params, slices.DeleteFunc(slices.Clone(top.Params), func(inherited projectfile.RowFile) bool {
		return slices.ContainsFunc(own.Params, func(f projectfile.RowFile) bool {
			return f.Kind.Value == inherited.Kind.Value && f.Set.Value == inherited.Set.Value
		})
	}))
	own.Deny, own.Allow = overrideCodes(top.Deny, top.Allow, own.Deny, own.Allow)
	limits := projectfile.Limits{}
	maps.Copy(limits, top.Limits)
	maps.Copy(limits, own.Limits)
	own.Limits = limits
	return own
}

// overrideCodes joins two layers of codes. Where they disagree, the upper wins.
func overrideCodes[Lower, Upper ~string](lowerDeny, lowerAllow []Lower, deny, allow []Upper) (_, _ []Upper) {
	join := func(lower []Lower, upper, opposite []Upper) []Upper {
		joined := slices.Clone(upper)
		for _, code := range lower {
			if !slices.Contains(opposite, Upper(code)) {
				joined = append(joined, Upper(code))
			}
		}
		return joined
	}
	return join(lowerDeny, deny, allow), join(lowerAllow, allow, deny)
}

func (l *loader) newInstallation(name string, written projectfile.Settings) *installation {
	in := &installation{written: written, exclude: newGlobList(valuesOf(written.Exclude)), Settings: &inventory.Settings{
		Name: name, Namespace: cmp.Or(l.Namespace, written.Namespace.Value), Limits: l.Limits, ArgoCD: cmp.Or(l.ArgoCD, written.ArgoCD),
		ControllerPolicy: cmp.Or(l.ControllerPolicy, api.ApplicationsSync(written.ControllerPolicy.Value)),
	}}
	written.Limits.Fill(&in.Limits)
	in.Policy.Deny, in.Policy.Allow = overrideCodes(written.Deny, written.Allow, l.Policy.Deny, l.Policy.Allow)
	in.Policy.Strict = l.Policy.Strict || isTrue(written.Strict)
	if l.IsLenient {
		in.Policy.Strict, in.Policy.Deny = false, nil
	}
	if l.file != nil && written.Paths == nil && written.Sources == nil {
		in.written.Paths = []projectfile.Path{{Value: l.projectDir(), At: diag.Position{File: l.project.File}}}
	}
	return in
}

func valuesOf(texts []projectfile.Text) (values []string) {
	for _, text := range texts {
		values = append(values, text.Value)
	}
	return values
}

func isTrue(setting *bool) bool { return setting != nil && *setting }

// only returns the installations that Config.Installation admits.
func (l *loader) only(all []*installation) ([]*installation, error) {
	if l.Installation == "" {
		return all, nil
	}
	var names []string
	for _, in := range all {
		if in.Name == l.Installation {
			return []*installation{in}, nil
		}
		names = append(names, in.Name)
	}
	d := projectfile.Errorf(diag.Position{File: l.project.File}, "there is no installation named %q", l.Installation)
	d.Hint = cmp.Or(suggest.Hint(l.Installation, names), "the installations are "+strings.Join(names, ", "))
	if names[0] == "" {
		d.Hint = fmt.Sprintf("installations are listed in %s, and there are none", projectfile.Name)
	}
	return nil, d
}

// inRepository returns the location of a path that the project file names.
func (l *loader) inRepository(ctx context.Context, path string) location {
	files, err := l.repository(ctx)
	if err != nil { // Reading it from the disk then gives the error.
		return location{name: l.nameOf(path)}
	}
	return location{l.nameOf(path), files, path}
}

// checkExists returns an error at the place where the project file names a path
// that cannot be read.
func (l *loader) checkExists(at location, written diag.Position) error {
	_, err := l.stat(at)
	if err == nil {
		return nil
	}
	d := projectfile.Errorf(written, "%s: %s", at.name, userfile.Error(at.name, err).Message)
	d.Cause = err
	if l.revision == nil && errors.Is(err, fs.ErrNotExist) && exists(l.onDisk(at.name)) {
		d.Hint = "what Git ignores is not read for the project file; commit it, or name it with a flag"
	}
	return d
}
