package project

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/parallel"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project/internal/projectfile"
	"github.com/appset/appset/source"
)

// A search finds the roots at one path.
type search struct {
	*loader
	in *installation
	searchPath
	// knowsBuilds tells overlays and charts from manifests. Otherwise each file is read as it is.
	knowsBuilds bool
	// followsParents is true if the inventory will know which files the Applications deploy.
	followsParents bool

	roots  []*inventory.Root
	absent *diag.Diagnostic

	// These are by folder.
	builds   memo.Map[string, *source.Build]
	overlays memo.Map[string, overlayFacts]
}

// A candidate is a file that may be a manifest, or a part of an overlay or a chart.
type candidate struct {
	location
	inRepo  string // "" if it lies outside
	isPlain bool   // The walk saw that it is no link.
}

// searchFolder reads each candidate. Nearly all of a large repository ends here, so it uses all processors.
func (s *search) searchFolder(ctx context.Context) {
	candidates, err := s.candidates(ctx)
	if err != nil {
		s.roots = append(s.roots, &inventory.Root{Settings: s.in.Settings, File: s.name, Err: err})
		return
	}
	found := make([]*inventory.Root, len(candidates))
	parallel.Each(candidates, func(i int, c candidate) {
		if ctx.Err() == nil {
			found[i] = s.rootFor(ctx, c)
		}
	})
	isUnassigned := len(s.all) > 1 && s.fromProjectFile() && s.path == s.projectDir()
	for _, root := range found {
		if root != nil {
			root.IsFound, root.IsUnassigned, s.roots = true, isUnassigned, append(s.roots, root)
		}
	}
}

var componentKind = regexp.MustCompile(`(?m)^kind: *["']?Component\b`)

// rootFor returns nil for a file that has nothing of Argo CD's.
func (s *search) rootFor(ctx context.Context, c candidate) *inventory.Root {
	knowsBuilds := s.knowsBuilds && c.inRepo != ""
	if chart := s.chartOf(ctx, c.inRepo); knowsBuilds && chart != "" {
		if s.built[path.Join(chart, chartFile)] {
			return nil
		}
		return s.builtRoot(ctx, s.in, chart, true)
	}
	content, err := s.readCandidate(c)
	if content != nil && outline.IsOtherLanguage(c.name) {
		return s.otherLanguageRoot(ctx, c, content)
	}
	if tree, isTree := c.files.(*repofs.Tree); isTree && knowsBuilds && c.isPlain && err == nil {
		tree.Offer(c.path, content) // Most manifests are also the inputs of some source.
	}
	if knowsBuilds && content != nil && slices.Contains(outline.KustomizationNames, path.Base(c.inRepo)) {
		root := s.builtRoot(ctx, s.in, path.Dir(c.inRepo), false)
		if componentKind.Match(content) || s.isLeftToSources(ctx, root) {
			return nil
		}
		return root
	}
	if content != nil && !outline.MayConfigureArgoCD(content) {
		return nil
	}
	root := &inventory.Root{Settings: s.in.Settings, File: c.name, Key: s.realName(c.location), Content: content, Err: err}
	if err != nil {
		root.Content = nil
	} else if knowsBuilds && s.firstFile(ctx, path.Dir(c.inRepo), outline.KustomizationNames...) != "" {
		root.IsUnlisted = !s.isAppliedByHand(ctx, c.inRepo, content)
	}
	return root
}

// isLeftToSources reports whether all of an overlay's manifests for Argo CD are those of
// the project file's sources. That file then says how they are deployed.
func (s *search) isLeftToSources(ctx context.Context, overlay *inventory.Root) bool {
	if len(s.built) == 0 {
		return false
	}
	return !slices.ContainsFunc(s.prepareFolder(ctx, overlay.Source.Path).Inputs, func(in source.Input) bool {
		return !s.built[in.Path] && in.Role != source.Settings && outline.MayConfigureArgoCD(in.Content())
	})
}

// chartOf returns the folder of the chart whose Chart.yaml or template a file is, or "".
func (s *search) chartOf(ctx context.Context, name string) string {
	if !s.knowsBuilds {
		return ""
	}
	steps := strings.Split(name, "/")
	for i, step := range steps {
		if dir := path.Join(append([]string{"."}, steps[:i]...)...); (step == "templates" || step == chartFile) && s.firstFile(ctx, dir, chartFile) != "" {
			return dir
		}
	}
	return ""
}

// readCandidate opens a plain file by its name, which takes a third of the time
// of checking each step of its path again. A sparse checkout may not have it.
func (s *search) readCandidate(c candidate) ([]byte, error) {
	if c.isPlain && (s.files == nil || s.revision == nil) {
		if content, err := s.read(location{name: c.name}, s.in.Limits); !errors.Is(err, fs.ErrNotExist) {
			return content, err
		}
	}
	return s.read(c.location, s.in.Limits)
}

// candidates lists the files below the folder that may lead to a root.
func (s *search) candidates(ctx context.Context) (found []candidate, err error) {
	files, err := s.open(ctx, s.location)
	if err != nil {
		return nil, err
	}
	base, isInside := s.repoPath(s.name)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		c := candidate{location: location{filepath.Join(s.name, name), files, name}}
		if isInside {
			c.inRepo = path.Join(base, name)
		}
		if err == nil && !entry.IsDir() && !s.isCandidate(name) {
			return nil
		}
		excluded := s.excludedByCaller(name) || s.fromProjectFile() && (s.excludedByCaller(c.inRepo) || s.matchesExclude(s.in, c.inRepo))
		switch {
		case errors.Is(err, gitrepo.ErrNotFetched):
			commit := ""
			if submodule, ok := entry.(interface{ SubmoduleCommit() string }); ok {
				commit = submodule.SubmoduleCommit()
			}
			s.passOver(c.name, "this folder is not searched", userfile.Error(c.name, err).Message, commit)
		case err != nil:
			return userfile.Error(c.name, err)
		case excluded && entry.IsDir() && name != ".":
			return fs.SkipDir
		case excluded || entry.IsDir() || s.built[c.inRepo]:
		case entry.Type().IsRegular():
			c.isPlain = true
			found = append(found, c)
		default:
			// Only a link in a folder that the caller names may lead outside it.
			c.location = s.child(name)
			if info, err := s.stat(c.location); err == nil && info.Mode().IsRegular() {
				found = append(found, c)
			} else if err != nil && c.files != nil && !errors.Is(err, fs.ErrNotExist) {
				target, _ := fs.ReadLink(files, name)
				s.passOver(c.name, "the link is not followed: "+userfile.Error(c.name, err).Message, "", target)
			}
		}
		return context.Cause(ctx)
	})
	return found, err
}

func (s *search) isCandidate(file string) bool {
	name := path.Base(file)
	if outline.IsOtherLanguage(name) {
		return s.followsParents // Only then is it known whether one of them deploys the file.
	}
	return outline.IsManifestName(name) && name != projectfile.Name || slices.Contains(outline.KustomizationNames, name)
}

// passOver adds a root for a path that may hold anything, and that it is no error not to read.
func (s *search) passOver(name, message, hint, inputs string) {
	d := &diag.Diagnostic{Severity: diag.Notice, Code: diag.PassedOver, Position: diag.Position{File: name}, Message: message, Hint: hint}
	s.roots = append(s.roots, &inventory.Root{Settings: s.in.Settings, File: name, Err: d, Inputs: inputs, IsFound: true})
}
