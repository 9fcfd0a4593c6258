package project

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/generator"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/userfile"
	"github.com/appset/appset/project/internal/projectfile"
	"github.com/appset/appset/project/internal/sample"
)

// facts are what one look at each file of a repository shows.
type facts struct {
	samples sample.Repository
	remotes []string
	// secretFiles hold cluster Secrets, which are the looseClusters.
	secretFiles   []string
	looseClusters []generator.Cluster
}

// These match Argo CD's settings, in its ConfigMaps or in its chart's values.
var (
	newGlobbingSetting  = setting(`applicationsetcontroller\.enable\.new\.git\.file\.globbing`)
	buildOptionsSetting = setting(`(?:kustomize\.buildOptions|kustomizeBuildOptions)`)
	policySetting       = setting(`applicationsetcontroller\.policy`)
	overrideSetting     = setting(`applicationsetcontroller\.enable\.policy\.override`)
	// From 5.20 until 9.0, argo-helm's chart set the policy to sync.
	olderChart = regexp.MustCompile(`(?:chart|name): *["']?argo-cd["']?\s*\n(?:.*\n){0,3}?\s*(?:targetRevision|version): *["']?(?:5\.[2-9]\d|[678])\.`)
)

func setting(key string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*["']?` + key + `["']?:[ \t]*(?:[|>]-?\s+)?["']?([^"'#\r\n]*[^"'#\s])`)
}

func (d *drafter) survey(ctx context.Context) error {
	files, err := gitrepo.Open(ctx, d.root)
	if err == nil {
		_, d.remotes, err = gitrepo.WorkTree(ctx, d.root)
	}
	if err != nil {
		return userfile.Error(d.root, err)
	}
	d.files = repofs.New(files, func(name string) string { return name }, config.Limits{})
	d.samples.URL = "https://git.example.com/sample.git"
	if len(d.remotes) > 0 && gitrepo.Redact(d.remotes[0]) == d.remotes[0] {
		d.samples.URL = d.remotes[0]
	}
	settings := map[*regexp.Regexp]string{}
	err = fs.WalkDir(d.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, gitrepo.ErrNotFetched):
			d.note("%s was not searched: %s", name, userfile.Error(name, err).Message)
			return nil
		case err != nil:
			return userfile.Error(name, err)
		}
		d.samples.Paths = append(d.samples.Paths, name)
		if entry.Type().IsRegular() && outline.IsManifestName(name) && !isExample(name) {
			d.lookAt(name, settings)
		}
		return context.Cause(ctx)
	})
	d.NewGlobbing, d.KustomizeBuildOptions = settings[newGlobbingSetting] == "true", settings[buildOptionsSetting]
	if policy := cmp.Or(settings[policySetting], settings[olderChart]); settings[overrideSetting] != "true" && projectfile.CheckPolicy(policy) == nil {
		d.ControllerPolicy = policy
	}
	return err
}

func (d *drafter) lookAt(name string, settings map[*regexp.Regexp]string) {
	content, _ := d.files.ReadOnce(name) // The search reports an error if it matters.
	text := outline.Text(content)
	if strings.Contains(text, "applicationsetcontroller.") || strings.Contains(text, "uildOptions") {
		for _, pattern := range []*regexp.Regexp{newGlobbingSetting, buildOptionsSetting, policySetting, overrideSetting} {
			if m := pattern.FindStringSubmatch(text); m != nil && !strings.Contains(m[1], "{{") {
				settings[pattern] = cmp.Or(settings[pattern], m[1])
			}
		}
	}
	if strings.Contains(text, "argo-cd") && olderChart.MatchString(text) {
		settings[olderChart] = "sync"
	}
	clusters := clustersIn(name, content)
	isKnown := func(c generator.Cluster) bool {
		return slices.ContainsFunc(d.looseClusters, func(known generator.Cluster) bool { return known.Name == c.Name })
	}
	isOtherKind := func(r outline.Resource) bool { return r.Kind != "Secret" }
	if len(clusters) > 0 && !slices.ContainsFunc(outline.Of(text), isOtherKind) && !slices.ContainsFunc(clusters, isKnown) {
		d.secretFiles, d.looseClusters = append(d.secretFiles, name), append(d.looseClusters, clusters...)
	}
}

// templateMarks start the expressions of tools that fill a file in before it is applied.
var templateMarks = []string{"${", "{%", "{{- if", "<%", "%{", "{{ .Values", "{{ if", "{{ range", "#@"}

func (d *drafter) isTemplate(file string) bool {
	content, _ := d.files.ReadOnce(file) // One that cannot be read shows no mark.
	return slices.ContainsFunc(templateMarks, func(mark string) bool { return strings.Contains(outline.Text(content), mark) })
}
