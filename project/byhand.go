package project

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/source"
)

// isAppliedByHand is for a manifest beside a kustomization. If that does not list it, it has
// usually been taken out. But it is a root in these cases:
//
//  1. It has an Application that leads back to the folder.
//  2. It has plain Applications, and the kustomization builds only other kinds.
//  3. It has a set, and the kustomization installs Argo CD and builds no set or Application.
//
// The last two do not hold if the kustomization still has the file's name, as in a comment.
func (s *search) isAppliedByHand(ctx context.Context, file string, content []byte) bool {
	dir := path.Dir(file)
	if s.leadsBack(ctx, content, dir) {
		return true
	}
	build := s.prepareFolder(ctx, dir)
	hasInput := func(test func(source.Input) bool) bool { return slices.ContainsFunc(build.Inputs, test) }
	if len(build.Inputs)+len(build.LeftOut) <= 1 || hasInput(hasSetOrApplication) || bytes.Contains(build.Inputs[0].Content(), []byte(path.Base(file))) {
		return false
	}
	return !outline.DeclaresSet(outline.Text(content)) || hasInput(func(in source.Input) bool { return argoCDInstallation.Match(in.Content()) })
}

// argoCDInstallation matches Argo CD's repository, its chart and its own manifests.
var argoCDInstallation = regexp.MustCompile(`\bargo-cd\b|argocd-repo-server`)

func hasSetOrApplication(in source.Input) bool {
	return outline.MayConfigureArgoCD(in.Content()) && slices.ContainsFunc(outline.Of(outline.Text(in.Content())), func(r outline.Resource) bool {
		return r.Is(api.ApplicationKind) || r.Is(api.ApplicationSetKind)
	})
}

// leadsBack reports whether a manifest has an Application for a folder, or for a subfolder that holds such an Application.
func (s *search) leadsBack(ctx context.Context, content []byte, dir string) bool {
	return slices.ContainsFunc(sourcePaths(content), func(deployed string) bool {
		if deployed == dir || !repofs.Within(deployed, dir) {
			return deployed == dir
		}
		return slices.ContainsFunc(s.prepareFolder(ctx, deployed).Inputs, func(in source.Input) bool { return slices.Contains(sourcePaths(in.Content()), dir) })
	})
}

// prepareFolder reads the inputs of a folder of the repository. Many manifests may lie in one.
func (s *search) prepareFolder(ctx context.Context, dir string) *source.Build {
	build, _ := s.builds.Get(dir, func() (*source.Build, error) {
		return s.in.Renderer.PrepareLocal(ctx, &api.Application{Spec: api.ApplicationSpec{Source: &api.Source{Path: dir}}}), nil
	})
	return build
}

// sourcePaths returns the folders that the plain Applications of a manifest deploy.
func sourcePaths(content []byte) (paths []string) {
	if !outline.MayHoldApplication(content) {
		return nil
	}
	for _, document := range outline.Split(outline.Text(content)) {
		var app api.Application
		if yaml.Unmarshal([]byte(document), &app) != nil || app.Kind != api.ApplicationKind {
			continue
		}
		for _, s := range source.Of(&app.Spec) {
			if s.Path != "" {
				paths = append(paths, path.Clean(s.Path))
			}
		}
	}
	return paths
}
