package project

import (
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

// isAppliedByHand reports whether a manifest is a root even if the kustomization beside it does not list it.
// Usually it has been taken out. But some roots must lie there, and others are plainly no part of the overlay.
func (s *search) isAppliedByHand(ctx context.Context, file string, content []byte) bool {
	dir := path.Dir(file)
	overlay, _ := s.overlays.Get(dir, func() (overlayFacts, error) { return factsOf(s.prepareFolder(ctx, dir)), nil })
	switch {
	case s.leadsBack(ctx, content, dir):
		return true
	case !overlay.buildsOnlyWorkloads || overlay.isCommentedOut[path.Base(file)]:
		return false
	case outline.DeclaresSet(outline.Text(content)):
		return overlay.installsArgoCD
	}
	return true
}

// overlayFacts are what an overlay's inputs show of the manifests that belong in it.
type overlayFacts struct {
	// buildsOnlyWorkloads is true if it builds something, and no set or Application.
	buildsOnlyWorkloads bool
	installsArgoCD      bool
	isCommentedOut      map[string]bool // by the name of a file
}

var (
	// argoCDInstallation matches Argo CD's repository, its chart and its own manifests.
	argoCDInstallation = regexp.MustCompile(`\bargo-cd\b|argocd-repo-server`)
	commentedOutItem   = regexp.MustCompile(`(?m)^[ \t]*#[# \t]*-[ \t]*["']?(?:\./)?([^\s"']+)`)
)

func factsOf(overlay *source.Build) overlayFacts {
	facts := overlayFacts{isCommentedOut: map[string]bool{}}
	buildsSomething := len(overlay.LeftOut) > 0
	for _, in := range overlay.Inputs {
		facts.installsArgoCD = facts.installsArgoCD || argoCDInstallation.Match(in.Content())
		if in.Role != source.Settings {
			buildsSomething = true
			continue
		}
		for _, item := range commentedOutItem.FindAllStringSubmatch(outline.Text(in.Content()), -1) {
			facts.isCommentedOut[item[1]] = true
		}
	}
	facts.buildsOnlyWorkloads = buildsSomething && !slices.ContainsFunc(overlay.Inputs, hasSetOrApplication)
	return facts
}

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
