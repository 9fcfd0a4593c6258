package project

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// otherLanguageRoot returns the root for a file such as Terraform's, or nil if it has no set or Application.
func (s *search) otherLanguageRoot(ctx context.Context, c candidate, content []byte) *inventory.Root {
	parts := outline.ArgoCDParts(c.name, strings.ReplaceAll(outline.Text(content), "\r\n", "\n"))
	if len(parts) == 0 {
		return nil
	}
	return &inventory.Root{
		Settings: s.in.Settings, File: c.name, Key: s.realName(c.location), Content: []byte(strings.Join(parts, "\n")),
		IsBootstrap: !slices.ContainsFunc(parts, func(part string) bool { return !s.isBootstrap(ctx, part) }),
	}
}

var pathInAnyLanguage = regexp.MustCompile(`\bpath["']? *[:=] *["']?([^\s"',}]*)`)

// isBootstrap reports whether each path in an Application's text is a folder that holds only
// manifests for Argo CD. The search finds those, so that nothing below the Application is hidden.
func (s *search) isBootstrap(ctx context.Context, text string) bool {
	paths := pathInAnyLanguage.FindAllStringSubmatch(text, -1)
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(m []string) bool { return !s.holdsOnlyArgoCD(ctx, path.Clean(m[1])) })
}

func (s *search) holdsOnlyArgoCD(ctx context.Context, dir string) bool {
	folder, yes := &api.Source{Path: dir}, true
	if s.firstFile(ctx, dir, chartFile) != "" {
		return false
	}
	if s.firstFile(ctx, dir, outline.KustomizationNames...) == "" {
		folder.Directory = &api.Directory{Recurse: &yes}
	}
	build := s.in.Renderer.PrepareLocal(ctx, &api.Application{Spec: api.ApplicationSpec{Source: folder}})
	return build.Err() == nil && slices.ContainsFunc(build.Inputs, hasSetOrApplication) &&
		!slices.ContainsFunc(build.Inputs, func(in source.Input) bool {
			return in.Role == source.Template || in.Role == source.Manifest && !outline.MayConfigureArgoCD(in.Content())
		})
}
