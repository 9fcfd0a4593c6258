// Package sample invents clusters and rows that fit some ApplicationSets, so
// that a repository can be rendered before anyone has supplied the real ones.
package sample

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// Repository is what the samples may say about the repository that holds the sets.
type Repository struct {
	URL   string
	Paths []string // of its files and folders
}

// word is the value of a parameter whose name suggests nothing better.
const word = "sample"

// guesses holds values by the end of a parameter's name, the first to match.
var guesses = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`base_?path$`), ""},
	{regexp.MustCompile(`(revision|branch)$`), "main"},
	{regexp.MustCompile(`version$`), "1.0.0"},
	{regexp.MustCompile(`server$`), "https://sample.example.com"},
	{regexp.MustCompile(`(replicas|count|port|wave|limit|number|size|weight)$`), "1"},
	{regexp.MustCompile(`^(enable|use_|is_)|(enabled|prune|self_?heal)$`), "true"},
	{regexp.MustCompile(`(json|yaml)$`), "{}"},
}

func (r Repository) valueFor(ref reference) string {
	name := strings.ToLower(ref.path[len(ref.path)-1])
	if ref.isURL || strings.HasSuffix(name, "url") {
		return r.URL
	}
	for _, guess := range guesses {
		if guess.name.MatchString(name) {
			return guess.value
		}
	}
	return word
}

// matching returns a short text that a regular expression matches, or "".
func matching(expression string) string {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return ""
	}
	return example(parsed.Simplify())
}

func example(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, wanted := range "a1A" {
			for i := 0; i < len(re.Rune); i += 2 {
				if re.Rune[i] <= wanted && wanted <= re.Rune[i+1] {
					return string(wanted)
				}
			}
		}
		return string(re.Rune[:min(len(re.Rune), 1)])
	case syntax.OpAlternate:
		return example(re.Sub[0])
	}
	// A repetition is taken once, so that a name does not end in its separator.
	var text strings.Builder
	for _, part := range re.Sub {
		text.WriteString(example(part))
	}
	return text.String()
}
