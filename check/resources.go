package check

import (
	"encoding/json"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// checkResources finds the resources of an Application that cannot be applied, whatever their schema says.
func (c *Checker) checkResources(n *inventory.Node, scopes source.Scopes) {
	for i := range n.Result.Resources {
		r := &n.Result.Resources[i]
		if r.IsNeverApplied() {
			continue
		}
		if r.ID().Group == "kustomize.config.k8s.io" {
			c.inResource(n, diag.InvalidResource, r, "kind", "a %s is applied as if it were a resource, since the source is read as a plain folder", r.GetKind()).
				hint = "remove the source's directory settings so that Kustomize builds it, or exclude the file"
			continue
		}
		isClusterScoped, isScopeKnown := scopes.IsClusterScoped(r.GroupVersionKind().GroupKind())
		c.checkPermitted(n, r, isClusterScoped, isScopeKnown)
		if isScopeKnown && !isClusterScoped && r.GetNamespace() == "" {
			c.inResource(n, diag.NoNamespace, r, "metadata", "%s has no namespace, and neither has the Application's destination", r.ID()).
				hint = "set destination.namespace"
		}
		c.checkMetadata(n, r)
		c.checkSelector(n, r)
		c.checkSize(n, r)
	}
}

// checkMetadata finds a name, a label or an annotation that Kubernetes refuses.
func (c *Checker) checkMetadata(n *inventory.Node, r *source.Resource) {
	id := r.ID()
	if id.Group == "" && (id.Kind == "Service" || id.Kind == "Namespace") && len(id.Name) > validation.DNS1123LabelMaxLength {
		c.inResource(n, diag.InvalidResource, r, "metadata.name", "Kubernetes refuses %s, whose name is longer than 63 characters", id).
			hint = "shorten it, or the Helm release's name if it is made from that"
	}
	metadata, _ := r.Object["metadata"].(map[string]any)
	for _, section := range []string{"labels", "annotations"} {
		entries, _ := metadata[section].(map[string]any)
		for _, key := range data.Keys(entries) {
			// The values of a Secret's annotations may be copies of its data, so none is shown.
			switch text, isText := entries[key].(string); {
			case !isText && entries[key] != nil:
				c.inResource(n, diag.InvalidResource, r, fielddiff.Join("metadata."+section, key), "among the %s of %s, %s is not a string", section, id, key).
					hint = "put the value in quotes"
			case section == "labels" && len(validation.IsValidLabelValue(text)) > 0 && !hasPlaceholder(text):
				c.inResource(n, diag.InvalidResource, r, fielddiff.Join("metadata.labels", key), "Kubernetes refuses the value of the label %s of %s", key, id).
					hint = "write at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
			}
		}
	}
}

// checkSelector finds a workload that does not select its own pods.
func (c *Checker) checkSelector(n *inventory.Node, r *source.Resource) {
	if r.ID().Group != "apps" {
		return
	}
	selected, _, _ := unstructured.NestedStringMap(r.Object, "spec", "selector", "matchLabels")
	labels, _, err := unstructured.NestedStringMap(r.Object, "spec", "template", "metadata", "labels")
	if labels == nil || err != nil { // It may be a part of a workload, for a server-side apply.
		return
	}
	for _, key := range data.Keys(selected) {
		if value, has := labels[key]; !has || value != selected[key] {
			c.inResource(n, diag.InvalidResource, r, "spec.selector", "Kubernetes refuses %s, whose pods lack the label %s=%s of its selector", r.ID(), key, selected[key]).
				hint = "give spec.template.metadata.labels each label of the selector"
			return
		}
	}
}

// checkSize finds a resource that does not fit in the annotation where a client-side apply keeps a copy of it.
func (c *Checker) checkSize(n *inventory.Node, r *source.Resource) {
	// Escaping makes text at most six times as long, so a short one need not be encoded.
	const short = apivalidation.TotalAnnotationSizeLimitB / 8
	if r.Document != "" && len(r.Document) < short || r.Manifest != nil && len(r.Manifest.Content()) < short {
		return
	}
	options := strings.Split(strings.ReplaceAll(r.GetAnnotations()["argocd.argoproj.io/sync-options"], " ", ""), ",")
	if policy := n.Application.Spec.SyncPolicy; policy != nil {
		options = append(options, policy.SyncOptions...)
	}
	if slices.Contains(options, "Replace=true") || slices.Contains(options, "ServerSideApply=true") && !slices.Contains(options, "ServerSideApply=false") {
		return
	}
	if text, _ := json.Marshal(r.Object); len(text) > apivalidation.TotalAnnotationSizeLimitB { // It has come from JSON or YAML.
		c.inResource(n, diag.TooLarge, r, "", "%s is larger than the 256 KiB that a client-side apply can keep in an annotation", r.ID()).
			hint = "add the sync option ServerSideApply=true"
	}
}
