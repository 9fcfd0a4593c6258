package outline

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// IsOtherLanguage reports whether a file's name is that of Jsonnet, CUE, Terraform or a
// template, from which some other tool may make manifests.
func IsOtherLanguage(name string) bool {
	return slices.Contains([]string{".jsonnet", ".libsonnet", ".cue", ".tf", ".tftpl", ".tpl", ".tmpl", ".gotmpl", ".j2"}, path.Ext(name))
}

var (
	commentInAnyLanguage     = regexp.MustCompile(`(?m)^[ \t]*(#|//).*`)
	setInAnyLanguage         = regexp.MustCompile(`\bkind["']? *[:=] *["']?ApplicationSet\b|resource +"argocd_application(_set)?"`)
	applicationInAnyLanguage = regexp.MustCompile(`\bkind["']? *[:=] *["']?Application\b`)
)

// SpellsOut reports whether a text in such a language seems to have a set or an Application.
func SpellsOut(text string) bool {
	if isCRD := strings.Contains(text, "openAPIV3Schema"); isCRD || !strings.Contains(text, "pplication") {
		return false
	}
	text = commentInAnyLanguage.ReplaceAllString(text, "")
	return setInAnyLanguage.MatchString(text) || strings.Contains(text, "argoproj.io") && applicationInAnyLanguage.MatchString(text)
}
