package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// unseen is what a repository may tell Argo CD in ways that its inventory does not hold, such
// as the values of a chart that has not been fetched. It is a reason to stay quiet.
type unseen struct {
	// objects is true if a gap may hide an AppProject or a cluster's Secret.
	objects bool
	// globalProjects is true if any file or values have that setting.
	globalProjects bool
	// buildOptions has those of Kustomize that the repository gives Argo CD.
	buildOptions map[string]bool

	isRead map[*byte]bool // by the start of a file's content
}

// kustomizeOptions are the words by which the options that a build may need are known.
var kustomizeOptions = []string{"--enable-helm", "LoadRestrictionsNone"}

func buildOptionIn(text string) string {
	for _, option := range kustomizeOptions {
		if strings.Contains(text, option) {
			return option
		}
	}
	return text
}

// learn looks for Argo CD's own settings in the files and values of a node.
func (u *unseen) learn(n *inventory.Node) {
	if n.Root != nil {
		u.readFile(n.Root.Content)
	}
	if n.Gap != nil && !u.objects {
		u.objects = mayHideObjects(n)
	}
	if n.Build == nil {
		return
	}
	for _, in := range n.Build.Inputs {
		if in.Role != source.Other {
			u.readFile(in.Content())
		}
	}
	for _, s := range n.Build.Sources {
		if s.Helm != nil && strings.Contains(s.Chart+s.Path, "argo") {
			values, _ := json.Marshal(s.Helm.ValuesObject) // It has come from JSON or YAML.
			u.read(append(values, s.Helm.Values...))
		}
	}
}

// mayHideObjects reports whether a node's gap may hold an AppProject or a cluster's Secret.
// It goes by the namespace, since Argo CD reads projects and clusters only in its own.
func mayHideObjects(n *inventory.Node) bool {
	if n.Application == nil {
		return n.Kind != inventory.KindApplication
	}
	if n.Gap.Reason == source.NotFound { // What does not exist hides nothing.
		return false
	}
	deploysToArgoCD := n.Application.Spec.Destination.Namespace == cmp.Or(n.Namespace, "argocd")
	return deploysToArgoCD || n.Build != nil && n.Build.MayConfigureArgoCD()
}

func (u *unseen) readFile(content []byte) {
	if len(content) == 0 || u.isRead[&content[0]] {
		return
	}
	if u.isRead == nil {
		u.isRead = map[*byte]bool{}
	}
	u.isRead[&content[0]] = true
	u.read(content)
}

var (
	// These find a setting outside comments: in argocd-cm, in the values of Argo CD's chart,
	// or in the resource of its operator.
	buildOptionsSetting   = regexp.MustCompile(`(?m)^[^#\n]*[bB]uildOptions[^\n]*(\n\s*--.*)*`)
	globalProjectsSetting = regexp.MustCompile(`(?m)^[^#\n]*globalProjects`)
)

func (u *unseen) read(text []byte) {
	if bytes.Contains(text, []byte("globalProjects")) && globalProjectsSetting.Match(text) {
		u.globalProjects = true
	}
	if !bytes.Contains(text, []byte("uildOptions")) { // The first letter may be of either case.
		return
	}
	if u.buildOptions == nil {
		u.buildOptions = map[string]bool{}
	}
	for _, setting := range buildOptionsSetting.FindAll(text, -1) {
		for _, option := range kustomizeOptions {
			u.buildOptions[option] = u.buildOptions[option] || bytes.Contains(setting, []byte(option))
		}
	}
}
