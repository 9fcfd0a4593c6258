package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/appset/appset"
)

// ParseObjects reads the Kubernetes objects in a file, such as the output of
// "kubectl get configmaps,placementdecisions -o yaml". The name is for messages.
func ParseObjects(name string, content []byte, opts ...appset.Option) ([]unstructured.Unstructured, error) {
	rows, err := appset.ParseRows(name, content, opts...)
	if err != nil {
		return nil, err
	}
	objects := make([]unstructured.Unstructured, len(rows))
	for i, row := range rows {
		object := unstructured.Unstructured{Object: row.Params}
		if object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return nil, fmt.Errorf("%s: an object must have apiVersion, kind and metadata.name", row.Source)
		}
		if !normalizeLabels(object) {
			return nil, fmt.Errorf("%s: labels must be strings, so put numbers and booleans in quotes", row.Source)
		}
		objects[i] = object
	}
	return objects, nil
}

// normalizeLabels makes a label with no value empty, as an API server would, and reports
// whether all are then strings. If one is not, GetLabels gives none at all, and a
// selector would pass the object over.
func normalizeLabels(object unstructured.Unstructured) bool {
	written, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "labels")
	labels, isMap := written.(map[string]any)
	for key, value := range labels {
		if value == nil {
			labels[key] = ""
		} else if _, isString := value.(string); !isString {
			return false
		}
	}
	return isMap || written == nil
}

// ListFrom returns a [Lister] of fixed objects. With no API server to ask, it
// takes a resource's name to be the plural of its kind. As with kubectl apply,
// an object replaces an earlier one of the same kind, namespace and name.
func ListFrom(objects []unstructured.Unstructured) Lister {
	return func(_ context.Context, resource schema.GroupVersionResource, _ metav1.ListOptions) ([]unstructured.Unstructured, error) {
		var found []unstructured.Unstructured
		seen := map[[2]string]bool{}
		for _, object := range slices.Backward(objects) {
			identity := [2]string{object.GetNamespace(), object.GetName()}
			if isOfResource(object.GroupVersionKind(), resource) && !seen[identity] {
				seen[identity] = true
				found = append(found, object)
			}
		}
		slices.Reverse(found)
		return found, nil
	}
}

// isOfResource ignores the version, since an API server serves an object under each.
func isOfResource(kind schema.GroupVersionKind, resource schema.GroupVersionResource) bool {
	guessed, _ := meta.UnsafeGuessKindToResource(kind)
	name := strings.ToLower(kind.Kind)
	return kind.Group == resource.Group && slices.Contains([]string{guessed.Resource, name + "s", name + "es"}, resource.Resource)
}
