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
	commentInAnyLanguage = regexp.MustCompile(`(?m)^[ \t]*(#|//).*\n?`)
	terraformBlock       = regexp.MustCompile(`(?m)^(\w+ +"|(locals|terraform) *\{)`)
	kindInAnyLanguage    = regexp.MustCompile(`\bkind["']? *[:=] *["']?Application\b`)
	// These need no API group to be sure.
	argoCDInAnyLanguage = regexp.MustCompile(`\bkind["']? *[:=] *["']?ApplicationSet\b|resource +"argocd_application(_set)?"`)
)

// ArgoCDParts returns those parts of a file in such a language that seem to have a set or an
// Application, less their comments. A part is one of Terraform's blocks, or else the whole file.
func ArgoCDParts(name, text string) (parts []string) {
	if isCRD := strings.Contains(text, "openAPIV3Schema"); isCRD || !strings.Contains(text, "pplication") {
		return nil
	}
	text = commentInAnyLanguage.ReplaceAllString(text, "")
	if path.Ext(name) == ".tf" {
		text = terraformBlock.ReplaceAllString(text, "\x00$0")
	}
	for part := range strings.SplitSeq(text, "\x00") {
		if argoCDInAnyLanguage.MatchString(part) || strings.Contains(part, "argoproj.io") && kindInAnyLanguage.MatchString(part) {
			parts = append(parts, strings.TrimSpace(part))
		}
	}
	return parts
}
