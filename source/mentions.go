package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// mentions says which of Argo CD's own objects a text may give.
type mentions struct {
	anyObject, set bool
	// readsFiles is true for a template that may print another file of its chart.
	readsFiles bool
}

// MayConfigureArgoCD reports whether the resources may include an ApplicationSet, an
// Application, an AppProject or a cluster's Secret. It runs no program. It is false
// only if no input and no setting spells their API group, a set's kind or the label
// of such a Secret, and no template decodes text that could.
func (b *Build) MayConfigureArgoCD() bool { return b.mentions().anyObject }

// DeclaresSet reports whether an input or a setting plainly has an ApplicationSet,
// also as the values of a chart that makes sets, such as argocd-apps.
func (b *Build) DeclaresSet() bool { return b.mentions().set }

// UsesChartOfApplications reports whether a source is argo-helm's chart argocd-apps, or depends on it.
func (b *Build) UsesChartOfApplications() bool {
	const name = "argocd-apps"
	return slices.ContainsFunc(b.Sources, func(s Prepared) bool { return s.Chart == name }) ||
		slices.ContainsFunc(b.Inputs, func(in Input) bool {
			return path.Base(in.Path) == chartFile && slices.ContainsFunc(b.cache.dependencyFile(in.file).Dependencies, func(d dependency) bool { return d.Name == name })
		})
}

func (b *Build) mentions() (all mentions) {
	isInOtherFile := false
	for _, in := range b.Inputs {
		m := b.cache.mentionsIn(in.file)
		all.anyObject, all.readsFiles = all.anyObject || m.anyObject, all.readsFiles || m.readsFiles && in.Role == Template
		if in.Role == Other {
			isInOtherFile = isInOtherFile || m.set && path.Ext(in.Path) != ".md"
		} else {
			all.set = all.set || m.set
		}
	}
	all.set = all.set || isInOtherFile && all.readsFiles
	for _, text := range b.settings {
		m := findMentions(string(text))
		all.anyObject, all.set = all.anyObject || m.anyObject, all.set || m.set
	}
	return all
}

func (c *Cache) mentionsIn(file *repofs.File) mentions {
	m, _ := c.mentions.Get(file.Sum, func() (mentions, error) { return findMentions(outline.Text(file.Data)), nil })
	return m
}

var (
	// The group does not count inside the name of an annotation or an image.
	apiGroup      = regexp.MustCompile(`(^|[^./])argoproj|/secret-type`)
	setKind       = regexp.MustCompile(`(?m)(^|\\n)[ \t-]*kind: *["']?ApplicationSet\b|"kind": ?"ApplicationSet"|(^|\\n|")applicationsets"?:`)
	hasGenerators = regexp.MustCompile(`generators"?:|toYaml|\binclude\b`)
)

func findMentions(text string) (m mentions) {
	namesSets := strings.Contains(text, "ApplicationSet") || strings.Contains(text, "applicationsets")
	namesGroup := strings.Contains(text, "argoproj") && apiGroup.MatchString(text)
	m.anyObject = namesSets || namesGroup || strings.Contains(text, "b64dec") || strings.Contains(text, "b32dec")
	m.set = namesSets && setKind.MatchString(text) && hasGenerators.MatchString(text) && !strings.Contains(text, "openAPIV3Schema")
	m.readsFiles = strings.Contains(text, ".Files.")
	return m
}
