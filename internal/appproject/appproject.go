// Package appproject decides what an AppProject permits, as Argo CD does.
package appproject

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

// Rules are the part of an AppProject's spec that says what its Applications may do. They
// are not safe for concurrent use.
type Rules struct {
	SourceRepos                []string      `json:"sourceRepos"`
	SourceNamespaces           []string      `json:"sourceNamespaces"`
	Destinations               []Destination `json:"destinations"`
	ClusterResourceWhitelist   []Resource    `json:"clusterResourceWhitelist"`
	ClusterResourceBlacklist   []Resource    `json:"clusterResourceBlacklist"`
	NamespaceResourceWhitelist []Resource    `json:"namespaceResourceWhitelist"`
	NamespaceResourceBlacklist []Resource    `json:"namespaceResourceBlacklist"`

	globs map[pattern]*glob.Pattern
	// repos remembers the answers of PermitsRepo.
	repos map[string]bool
}

// A Destination is a namespace in a cluster, or patterns for those.
type Destination struct {
	Name      string `json:"name"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
}

// A Resource is the kind and the name of one, or patterns for those.
type Resource struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// Inherit adds the rules of a global project. It must be called before PermitsRepo, which
// remembers its answers.
func (r *Rules) Inherit(global *Rules) {
	r.SourceRepos = append(r.SourceRepos, global.SourceRepos...)
	r.Destinations = append(r.Destinations, global.Destinations...)
	r.ClusterResourceWhitelist = append(r.ClusterResourceWhitelist, global.ClusterResourceWhitelist...)
	r.ClusterResourceBlacklist = append(r.ClusterResourceBlacklist, global.ClusterResourceBlacklist...)
	r.NamespaceResourceWhitelist = append(r.NamespaceResourceWhitelist, global.NamespaceResourceWhitelist...)
	r.NamespaceResourceBlacklist = append(r.NamespaceResourceBlacklist, global.NamespaceResourceBlacklist...)
}

type pattern struct {
	text         string
	stopsAtSlash bool
}

// matches is false for a malformed pattern.
func (r *Rules) matches(p pattern, text string) bool {
	compiled, isKnown := r.globs[p]
	if !isKnown {
		var separators []rune
		if p.stopsAtSlash {
			separators = []rune{'/'}
		}
		compiled, _ = glob.Compile(p.text, separators...)
		if r.globs == nil {
			r.globs = map[pattern]*glob.Pattern{}
		}
		r.globs[p] = compiled
	}
	return compiled != nil && compiled.Match(text)
}

// A verdict is what a pattern that may start with ! says of a text. Of several
// verdicts, the greatest wins.
type verdict int

const (
	misses verdict = iota
	allows         // A negated pattern allows all that it does not deny.
	denies
)

func (r *Rules) judge(p pattern, text string) verdict {
	rest, isNegated := strings.CutPrefix(p.text, "!")
	matches := p.text == "*" || r.matches(pattern{rest, p.stopsAtSlash}, text)
	switch {
	case matches && isNegated:
		return denies
	case matches || isNegated:
		return allows
	}
	return misses
}

// PermitsRepo reports whether sourceRepos permits a source's repoURL.
func (r *Rules) PermitsRepo(repoURL string) bool {
	isPermitted, isKnown := r.repos[repoURL]
	if isKnown {
		return isPermitted
	}
	strongest := misses
	for _, entry := range r.SourceRepos {
		rest, isNegated := strings.CutPrefix(entry, "!")
		entry = normalize(rest)
		if isNegated {
			entry = "!" + entry
		}
		strongest = max(strongest, r.judge(pattern{text: entry, stopsAtSlash: true}, normalize(repoURL)))
	}
	if r.repos == nil {
		r.repos = map[string]bool{}
	}
	r.repos[repoURL] = strongest == allows
	return strongest == allows
}

// shortSSH matches an address such as git@host:path.
var shortSSH = regexp.MustCompile(`^[^/:]*@[^@]+$`)

// normalize spells a URL, or a pattern for one, as Argo CD compares it. That takes it through
// net/url, which escapes braces and refuses some patterns.
func normalize(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	if shortSSH.MatchString(text) {
		text = "ssh://" + strings.Replace(text, ":", "/", 1)
	}
	parsed, err := url.Parse(strings.TrimSuffix(text, ".git"))
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.String(), "ssh://")
}

// PermitsDestination reports whether destinations permits a namespace of a cluster. If the
// cluster's name or server is empty, it is not known, and may be any.
func (r *Rules) PermitsDestination(to Destination) (isPermitted bool) {
	judgeKnown := func(entry, text string) verdict {
		if text == "" {
			return misses
		}
		return r.judge(pattern{text: entry}, text)
	}
	for _, entry := range r.Destinations {
		name, server := judgeKnown(entry.Name, to.Name), judgeKnown(entry.Server, to.Server)
		namespace := r.judge(pattern{text: entry.Namespace}, to.Namespace)
		hasCluster := name == allows || server == allows
		// One half of an entry denies only where the other half allows.
		if namespace == allows && (name == denies || server == denies) || namespace == denies && hasCluster {
			return false
		}
		mayHaveCluster := to.Name == "" && entry.Name != "" || to.Server == "" && entry.Server != ""
		isPermitted = isPermitted || namespace == allows && (hasCluster || mayHaveCluster)
	}
	return isPermitted
}

// PermitsApplicationsIn reports whether sourceNamespaces permits a namespace other than Argo CD's
// own. A regular expression that only Argo CD's library can read may permit any.
func (r *Rules) PermitsApplicationsIn(namespace string) bool {
	return slices.ContainsFunc(r.SourceNamespaces, func(entry string) bool {
		if len(entry) > 2 && entry[0] == '/' && entry[len(entry)-1] == '/' {
			expression, err := regexp.Compile(entry[1 : len(entry)-1])
			return err != nil || expression.MatchString(namespace)
		}
		return r.matches(pattern{text: entry}, namespace)
	})
}

// RuleAgainst returns the name of the list that keeps a resource from being synced, or "".
func (r *Rules) RuleAgainst(resource Resource, isClusterScoped bool) string {
	isIn := func(list []Resource) bool {
		return slices.ContainsFunc(list, func(entry Resource) bool {
			return matchesPath(entry.Group, resource.Group) && matchesPath(entry.Kind, resource.Kind) &&
				(!isClusterScoped || entry.Name == "" || matchesPath(entry.Name, resource.Name))
		})
	}
	switch {
	case isClusterScoped && isIn(r.ClusterResourceBlacklist):
		return "clusterResourceBlacklist"
	case isClusterScoped && !isIn(r.ClusterResourceWhitelist):
		return "clusterResourceWhitelist"
	case !isClusterScoped && isIn(r.NamespaceResourceBlacklist):
		return "namespaceResourceBlacklist"
	case !isClusterScoped && r.NamespaceResourceWhitelist != nil && !isIn(r.NamespaceResourceWhitelist):
		return "namespaceResourceWhitelist"
	}
	return ""
}

func matchesPath(pattern, text string) bool {
	matches, _ := path.Match(pattern, text) // A malformed one matches nothing.
	return matches
}
