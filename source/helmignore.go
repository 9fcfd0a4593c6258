package source

import (
	"path"
	"strings"
)

// helmIgnore has the patterns of a .helmignore file.
type helmIgnore []string

// alwaysIgnored is what Helm leaves out of every chart.
var alwaysIgnored = helmIgnore{"templates/.?*"}

func parseHelmIgnore(text string) (patterns helmIgnore) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			patterns = append(patterns, line)
		}
	}
	return patterns
}

// ignoresFile reports whether a file, or a folder above it, is left out.
func (h helmIgnore) ignoresFile(name string) bool {
	for isFolder := false; name != "."; name, isFolder = path.Dir(name), true {
		for _, pattern := range h {
			// Unlike Git, Helm takes a negated pattern to leave out all that it does not match.
			pattern, isNegated := strings.CutPrefix(pattern, "!")
			pattern, wantsFolder := strings.CutSuffix(pattern, "/")
			subject := name
			if !strings.Contains(pattern, "/") {
				subject = path.Base(name)
			}
			matches, _ := path.Match(strings.TrimPrefix(pattern, "/"), subject) // One that is malformed matches nothing.
			if (matches && (isFolder || !wantsFolder)) != isNegated {
				return true
			}
		}
	}
	return false
}
