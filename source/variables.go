package source

import (
	"cmp"
	"os"
	"strings"

	"github.com/appset/appset/api"
)

// variables are those of Argo CD's build environment, without their common prefix.
type variables map[string]string

func (l *loader) variablesOf(source *api.Source, revision string) variables {
	return variables{
		"NAME": l.instanceName(), "NAMESPACE": l.app.Spec.Destination.Namespace, "PROJECT_NAME": cmp.Or(l.app.Spec.Project, "default"),
		"REVISION": revision, "REVISION_SHORT": revision[:min(len(revision), 7)], "REVISION_SHORT_8": revision[:min(len(revision), 8)],
		"SOURCE_REPO_URL": source.RepoURL, "SOURCE_PATH": source.Path, "SOURCE_TARGET_REVISION": source.TargetRevision,
	}
}

// expand replaces $NAME and ${NAME}. An unknown name gives nothing, and $$ gives $.
func (v variables) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		if name, found := strings.CutPrefix(name, "ARGOCD_APP_"); found {
			return v[name]
		}
		return ""
	})
}
