package outline

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/appset/appset/api"
)

// MayHoldSet is a quick test that no file with a set, or with something that
// looks like one, fails.
func MayHoldSet(content []byte) bool {
	text := searchable(content)
	return bytes.Contains(text, []byte("applicationset")) ||
		bytes.Contains(text, []byte("generators")) && bytes.Contains(text, []byte("argoproj"))
}

var applicationKind = regexp.MustCompile(`kind["']?\s*:\s*["']?application\b`)

// MayHoldApplication is like [MayHoldSet] for a plain Application.
func MayHoldApplication(content []byte) bool {
	text := searchable(content)
	return bytes.Contains(text, []byte("argoproj.io")) && applicationKind.Match(text)
}

// searchable returns the ASCII of a file in lower case. Without its zero bytes, a file in
// UTF-16 reads the same as one in UTF-8, and no invisible character can part a key from its value.
func searchable(content []byte) []byte {
	text := make([]byte, 0, len(content))
	for _, c := range content {
		switch {
		case 'A' <= c && c <= 'Z':
			text = append(text, c+'a'-'A')
		case c != 0 && c < utf8.RuneSelf:
			text = append(text, c)
		}
	}
	return text
}

var (
	kindLine       = regexp.MustCompile(`(?m)^[ \t]*(?:[^#\s].*)?\bkind["']?\s*:\s*["']? *(?i:ApplicationSet)`)
	looseKindLine  = regexp.MustCompile(`(?mi)^\W{0,4}kind\W{1,5}application\W?set`)
	groupLine      = regexp.MustCompile(`(?mi)^[^#\n]*apiVersion\W+argoproj`)
	generatorsLine = regexp.MustCompile(`(?m)^[ \t]*"?generators"?[ \t]*:`)
)

// DeclaresSet reports whether a line, other than a comment, gives the kind.
func DeclaresSet(text string) bool { return kindLine.MatchString(text) }

// MayHideSet is a quick test of whether a text has more than the number of sets
// that were read in it.
func MayHideSet(text string, read int) bool {
	return strings.Count(text, "generators") > read && countDocuments(text) > read || read == 0
}

func countDocuments(text string) int {
	return max(strings.Count(text, "apiVersion"), strings.Count(text, "\n---")+1)
}

// Lookalike says why a resource that is plainly meant as a set is not one. It
// returns "" for a true set, and for a resource of another kind.
func Lookalike(r Resource) (reason string) {
	if r.Node == nil {
		text := strings.Map(asTyped, r.Text)
		text = commentLine.ReplaceAllString(text, "")
		if looseKindLine.MatchString(text) || groupLine.MatchString(text) && generatorsLine.MatchString(text) {
			return "it is not valid YAML; look for an invisible character, such as a no-break space"
		}
		return ""
	}
	switch {
	case r.Kind == api.ApplicationSetKind:
		return ""
	case !hasGenerators(r.Node):
		if holdsSet(r.Node) {
			return "it lies inside another document, where nothing reads it as a manifest"
		}
		return ""
	case !mentionsSet(r.Node) && !strings.Contains(strings.ToLower(r.APIVersion), "argoproj"):
		return ""
	case r.Kind == "":
		return `it has no key that is exactly "kind"; check the letter case, and look for an invisible character`
	}
	return `its kind is "` + r.Kind + `"`
}

var commentLine = regexp.MustCompile(`(?m)^\s*#.*$`)

// asTyped maps a character to what the author most likely meant by it.
func asTyped(r rune) rune {
	switch {
	case r == 0 || unicode.Is(unicode.Cf, r):
		return -1
	case unicode.Is(unicode.Zs, r):
		return ' '
	}
	return r
}

func hasGenerators(node *yaml.Node) bool {
	generators := At(node, "spec", "generators")
	return generators != nil && generators.Kind == yaml.SequenceNode
}

// mentionsSet reports whether one of a map's own values is the kind of a set.
func mentionsSet(node *yaml.Node) bool {
	for i := 1; i < len(node.Content); i += 2 {
		if strings.EqualFold(strings.TrimSpace(strings.Map(asTyped, node.Content[i].Value)), api.ApplicationSetKind) {
			return true
		}
	}
	return false
}

// holdsSet reports whether a whole set lies somewhere below a node.
func holdsSet(node *yaml.Node) bool {
	for _, child := range node.Content {
		if mentionsSet(child) && hasGenerators(child) && At(child, "spec", "template") != nil || holdsSet(child) {
			return true
		}
	}
	return false
}

// IsHolder reports whether a lookalike lies inside r, and is not r itself.
func IsHolder(r Resource) bool { return r.Node != nil && !hasGenerators(r.Node) }

// KustomizationNames are the names that Kustomize looks for in a folder.
var KustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsManifestName reports whether a file's name is one that YAML or JSON has.
func IsManifestName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// MayConfigureArgoCD is like [MayHoldSet] for a set, an Application, an AppProject, the Secret of
// a project's repository, or Argo CD's settings.
func MayConfigureArgoCD(content []byte) bool {
	text := searchable(content)
	return bytes.Contains(text, []byte("applicationset")) || bytes.Contains(text, []byte("argocd-cm")) ||
		bytes.Contains(text, []byte("argoproj")) && (bytes.Contains(text, []byte("generators")) || bytes.Contains(text, []byte("appproject"))) ||
		namesApplicationKind(text) || bytes.Contains(text, []byte("/secret-type")) && repositorySecret.Match(text) && projectKey.Match(text)
}

var (
	repositorySecret = regexp.MustCompile(`/secret-type["']?\s*:\s*["']?repository\b`)
	projectKey       = regexp.MustCompile(`\bproject["']?\s*:`)
)

// NamesApplicationKind is like [MayHoldApplication], also where the apiVersion or the kind is misspelt.
func NamesApplicationKind(content []byte) bool { return namesApplicationKind(searchable(content)) }

func namesApplicationKind(text []byte) bool {
	return bytes.Contains(text, []byte("application")) && applicationKind.Match(text) ||
		bytes.Contains(text, []byte("argoproj.io/v1")) && bytes.Contains(text, []byte("destination")) && bytes.Contains(text, []byte("repourl"))
}
