package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project/internal/projectfile"
	"github.com/appset/appset/source"
)

// A listedSource is an entry of the project file's sources.
type listedSource struct {
	*inventory.Root
	// files has its folder, and the paths of the files that it is made of.
	files []string
}

// touches reports whether the source has anything at or below a path.
func (s *listedSource) touches(wanted string) bool {
	return slices.ContainsFunc(s.files, func(file string) bool { return repofs.Within(file, wanted) })
}

// listSources finds the files of an installation's sources. No search reads those,
// whichever installations are loaded.
func (l *loader) listSources(ctx context.Context, in *installation) {
	for _, written := range in.written.Sources {
		folder := l.inRepository(ctx, written.Folder().Value)
		s := &listedSource{l.builtRoot(ctx, in, folder.path, written.Helm.Value != ""), []string{folder.path}}
		s.LocalOnly, in.sources = written.LocalOnly, append(in.sources, s)
		s.Err = l.checkExists(folder, written.Folder().At)
		if errors.Is(s.Err, fs.ErrNotExist) {
			d := diag.All(s.Err)[0]
			d.Hint = cmp.Or(d.Hint, "if the overlay or chart is gone, remove this entry from sources")
		}
		if helm := s.Source.Helm; helm != nil {
			helm.ReleaseName, helm.ValuesObject = cmp.Or(written.ReleaseName.Value, helm.ReleaseName), written.Values
			for _, file := range written.ValueFiles {
				helm.ValueFiles = append(helm.ValueFiles, "/"+asLiteralPath(file.Value))
				s.Err = cmp.Or(s.Err, l.checkExists(l.inRepository(ctx, file.Value), file.At))
			}
		} else if s.Err == nil && s.Key == "" {
			s.Err = projectfile.Errorf(written.Folder().At, "the folder %s has no kustomization.yaml", folder.name)
		}
		for _, input := range in.Renderer.PrepareLocal(ctx, &api.Application{Spec: api.ApplicationSpec{Source: s.Source}}).Inputs {
			if input.Role != source.Other {
				s.files, l.built[input.Path] = append(s.files, input.Path), true
			}
		}
	}
}

// asLiteralPath keeps the name of a value file from being taken for a variable or a glob.
var asLiteralPath = strings.NewReplacer("$", "$$", "*", `\*`, "?", `\?`, "[", `\[`).Replace

const chartFile = "Chart.yaml"

// builtRoot returns the root for an overlay, or for a chart with its default values.
func (l *loader) builtRoot(ctx context.Context, in *installation, dir string, isChart bool) *inventory.Root {
	root := &inventory.Root{Settings: in.Settings, File: l.nameOf(dir), Source: &api.Source{Path: dir}}
	names := outline.KustomizationNames
	if yes := true; isChart {
		names = []string{chartFile}
		root.Source.Helm = &api.Helm{ReleaseName: releaseName(dir), Namespace: cmp.Or(in.Namespace, "argocd"), SkipTests: &yes}
	}
	if file := l.firstFile(ctx, dir, names...); file != "" {
		root.Key = l.nameOf(file)
	}
	return root
}

// firstFile returns the first of some files that a folder of the repository has, with links followed, or "".
func (l *loader) firstFile(ctx context.Context, dir string, names ...string) string {
	if tree, err := l.repository(ctx); err == nil {
		for _, name := range names {
			if file, isFolder, err := tree.Resolve(path.Join(dir, name)); err == nil && !isFolder {
				return file
			}
		}
	}
	return ""
}

var notInReleaseName = regexp.MustCompile(`[^a-z0-9]+`)

// releaseName returns the name of a chart's folder, as far as Helm admits it.
func releaseName(dir string) string {
	const longest = 53
	name := notInReleaseName.ReplaceAllString(strings.ToLower(path.Base(dir)), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), "release")
}
