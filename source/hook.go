package source

import (
	"slices"
	"strings"
)

const hookAnnotation, helmHookAnnotation = "argocd.argoproj.io/hook", "helm.sh/hook"

// These are the hooks that Argo CD knows. It ignores any other.
var (
	knownHooks     = []string{"PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete", "Skip"}
	knownHelmHooks = []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete"}
)

// AnnotationItems returns the items of an annotation that is a list with commas, as most of Argo CD's are.
func (r *Resource) AnnotationItems(key string) (items []string) {
	for item := range strings.SplitSeq(r.GetAnnotations()[key], ",") {
		item = strings.TrimSpace(item)
		if item != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// hooks returns those of a resource that Argo CD knows. Its own hide Helm's.
func (r *Resource) hooks() []string {
	among := func(known []string, key string) []string {
		return slices.DeleteFunc(r.AnnotationItems(key), func(hook string) bool { return !slices.Contains(known, hook) })
	}
	if own := among(knownHooks, hookAnnotation); len(own) > 0 {
		return own
	}
	return among(knownHelmHooks, helmHookAnnotation)
}

func (r *Resource) isSkipped() bool { return slices.Equal(r.hooks(), []string{"Skip"}) }

// IsHook reports whether a resource is one of Argo CD's hooks, or of Helm's.
func (r *Resource) IsHook() bool {
	annotations := r.GetAnnotations()
	if _, isSet := annotations[hookAnnotation]; isSet {
		return !r.isSkipped()
	}
	hook, isSet := annotations[helmHookAnnotation]
	return isSet && hook != "crd-install"
}

// IsNeverApplied is true for a skipped hook, for one that Argo CD does not know, such as
// Helm's tests, and for a kind that the stock argocd-cm excludes.
func (r *Resource) IsNeverApplied() bool {
	id := r.ID()
	return r.isSkipped() || r.IsHook() && len(r.hooks()) == 0 ||
		id.Group == "" && id.Kind == "Endpoints" || id.Group == "discovery.k8s.io" && id.Kind == "EndpointSlice"
}
