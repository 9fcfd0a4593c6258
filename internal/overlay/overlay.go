// Package overlay finds the Kustomize overlays that would break if one file of
// ApplicationSets changed its template language, or that use a file at all. It reads
// kustomizations and builds nothing, so it errs on the side of finding one.
package overlay

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/userfile"
)

// A Finder reads the kustomizations of each repository once. Its zero value is ready to use.
type Finder struct {
	repositories map[string]*repository // by their top folders
}

type repository struct {
	files          fs.FS
	kustomizations map[string]*kustomization // by folder
	parents        []parent
}

type kustomization struct {
	file string

	Resources, Bases, Components        []string
	Patches, PatchesJSON6902            []patch
	PatchesStrategicMerge, Transformers []string // each is a file, or its text
	Replacements                        []patch
	ConfigMapGenerator, SecretGenerator []struct{ Envs, Files []string }
}

// A patch is an entry of a kustomization, or the configuration of a transformer.
type patch struct {
	Path, Patch string
	Paths       []string
	Target      *selector

	// These are a replacement's.
	Source struct {
		selector
		FieldPath string
	}
	SourceValue string
	Targets     []struct {
		Select     selector
		FieldPaths []string
		Options    struct{ Delimiter string }
	}
	Replacements []patch
}

type selector struct{ Kind, Name string }

// UnmarshalJSON also takes a file's name, as old kustomizations have under patches.
func (p *patch) UnmarshalJSON(text []byte) error {
	type fields patch
	if json.Unmarshal(text, &p.Path) == nil {
		return nil
	}
	return json.Unmarshal(text, (*fields)(p))
}

// Dependent says which overlay depends on the template language of a file, which
// has sets with these names. It returns "" if none does. Outside Git it searches
// root if that holds the file, and otherwise the file's own folder.
func (f *Finder) Dependent(ctx context.Context, root, file string, names []string) (reason string, err error) {
	r, name, err := f.locate(ctx, root, file)
	if err != nil {
		return "", err
	}
	return r.dependent(name, names), nil
}

// Uses reports whether a kustomization lists a file, as a resource or as a patch. It
// searches where [Finder.Dependent] does.
func (f *Finder) Uses(ctx context.Context, root, file string) (bool, error) {
	r, name, err := f.locate(ctx, root, file)
	if err != nil {
		return false, err
	}
	for dir, k := range r.kustomizations {
		if r.hasPatchFile(dir, name) || slices.ContainsFunc(k.Resources, func(entry string) bool { return path.Join(dir, entry) == name }) {
			return true, nil
		}
	}
	return false, nil
}

// locate returns the repository of a file, and its path in that.
func (f *Finder) locate(ctx context.Context, root, file string) (_ *repository, name string, _ error) {
	file = userfile.RealPath(file)
	top, _, err := gitrepo.WorkTree(ctx, filepath.Dir(file))
	switch {
	case err != nil:
		return nil, "", err
	case top == "" && userfile.Within(root, file):
		top = userfile.RealPath(root)
	case top == "":
		top = filepath.Dir(file)
	}
	if f.repositories[top] == nil {
		files, err := gitrepo.Open(ctx, top)
		if err != nil {
			return nil, "", err
		}
		if f.repositories == nil {
			f.repositories = map[string]*repository{}
		}
		f.repositories[top] = readRepository(files)
	}
	relative, err := filepath.Rel(top, file)
	return f.repositories[top], filepath.ToSlash(relative), err
}

// readRepository passes over what cannot be read, since Kustomize could not build that here either.
func readRepository(files fs.FS) *repository {
	r := &repository{files: files, kustomizations: map[string]*kustomization{}}
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if slices.Contains(outline.KustomizationNames, path.Base(name)) {
			k := &kustomization{file: name}
			_ = yaml.Unmarshal([]byte(r.read(name)), k) // A field of the wrong type leaves the others filled.
			r.kustomizations[path.Dir(name)] = k
		} else if outline.IsManifestName(name) {
			r.parents = append(r.parents, parentsIn(name, r.read(name))...)
		}
		return nil
	})
	return r
}

func (r *repository) read(name string) string {
	content, _ := fs.ReadFile(r.files, name)
	return string(userfile.UTF8(content))
}

func (r *repository) dependent(file string, names []string) string {
	for _, dir := range slices.Sorted(maps.Keys(r.kustomizations)) {
		if r.hasPatchFile(dir, file) {
			return r.kustomizations[dir].file + " uses this file as a patch"
		}
		sets := patchedSets{repository: r, names: names, inputs: r.reach(dir, (*kustomization).includes, map[string]bool{})}
		if !sets.inputs[file] {
			continue
		}
		if reason := sets.dependentIn(dir); reason != "" {
			return reason
		}
		for _, p := range r.parents {
			if reason := sets.dependentParent(p, dir); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func (r *repository) hasPatchFile(dir, file string) bool {
	return slices.ContainsFunc(r.patchesOf(dir), func(p patch) bool { return p.Path != "" && path.Join(dir, p.Path) == file })
}

func (k *kustomization) includes() []string { return slices.Concat(k.Resources, k.Bases, k.Components) }

// reach adds to seen a path and all that it leads to.
func (r *repository) reach(name string, next func(*kustomization) []string, seen map[string]bool) map[string]bool {
	isNew := !seen[name]
	seen[name] = true
	if k := r.kustomizations[name]; k != nil && isNew {
		for _, entry := range next(k) {
			r.reach(path.Join(name, entry), next, seen)
		}
	}
	return seen
}

// patchesOf returns the patches of a folder's kustomization, however they are listed.
func (r *repository) patchesOf(dir string) []patch {
	k := r.kustomizations[dir]
	if k == nil {
		return nil
	}
	patches, replacements, merged := slices.Concat(k.Patches, k.PatchesJSON6902), slices.Clone(k.Replacements), slices.Clone(k.PatchesStrategicMerge)
	for _, entry := range k.Transformers {
		for _, document := range documents(cmp.Or(r.read(path.Join(dir, entry)), entry)) {
			var p patch
			_ = yaml.Unmarshal([]byte(document), &p) // Other transformers have none of these fields.
			patches, replacements, merged = append(patches, p), append(replacements, p.Replacements...), append(merged, p.Paths...)
		}
	}
	for _, entry := range merged {
		if strings.Contains(entry, ": ") || strings.HasPrefix(entry, "{") {
			patches = append(patches, patch{Patch: entry})
		} else {
			patches = append(patches, patch{Path: entry})
		}
	}
	for _, p := range replacements {
		if p.Path != "" { // The file holds a list of replacements, or one.
			text := []byte(r.read(path.Join(dir, p.Path)))
			_, _ = yaml.Unmarshal(text, &p.Replacements), yaml.Unmarshal(text, &p)
		}
		p.Path = ""
		patches = append(append(patches, p), p.Replacements...)
	}
	return patches
}

func documents(text string) []string { return strings.Split(text, "\n---") }
