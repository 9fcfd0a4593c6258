package source

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Result is what an Application deploys.
type Result struct {
	// Resources are in the order of the sources and of their tools' output.
	Resources []Resource
	// Repeated lists the resources that a later one with the same [ID] replaces.
	Repeated []Resource
}

// A Resource is one object that an Application deploys.
type Resource struct {
	unstructured.Unstructured
	// Source is the index of the source that gave it, among those of [Of].
	Source int
	// Manifest is the file that has it as it is, if it comes from a plain one.
	Manifest *Input
	// Document is the text that kustomize or helm printed for it, unless that has others too.
	Document string
	// WrittenNamespace is the namespace that it had before one was filled in or cleared.
	WrittenNamespace string

	file string // the nearest real file that its tool names
	job  *job
}

// An ID tells a resource from all others in its cluster.
type ID struct{ Group, Kind, Namespace, Name string }

// ID returns the resource's identity.
func (r *Resource) ID() ID {
	kind := r.GroupVersionKind()
	return ID{kind.Group, r.GetKind(), r.GetNamespace(), r.GetName()}
}

// String returns a phrase such as "Deployment shop/web".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// newResult gives the resources their namespaces, and keeps the last of those that are then the same.
func newResult(all []Resource, namespace string) *Result {
	all = slices.DeleteFunc(all, func(r Resource) bool { return isExcluded(r.ID()) })
	scopes := Scopes{}
	scopes.Learn(all)
	for i := range all {
		all[i].WrittenNamespace = all[i].GetNamespace()
		if all[i].WrittenNamespace == "" {
			all[i].SetNamespace(namespace)
		}
	}
	scopes.Apply(all)

	last := map[ID]int{}
	for i := range all {
		last[all[i].ID()] = i
	}
	result := &Result{Resources: make([]Resource, 0, len(all))}
	for i := range all {
		if id := all[i].ID(); last[id] == i || id.Name == "" && all[i].GetGenerateName() != "" {
			result.Resources = append(result.Resources, all[i])
		} else {
			result.Repeated = append(result.Repeated, all[i])
		}
	}
	return result
}

// isExcluded reports whether Argo CD never syncs a resource, whatever its settings.
func isExcluded(id ID) bool {
	return id.Group == "events.k8s.io" || id.Group == "metrics.k8s.io" ||
		id.Group == "" && id.Kind == "Event" || id.Group == "coordination.k8s.io" && id.Kind == "Lease"
}

// Scopes says which custom kinds have no namespace. A [Result] knows only of the
// CRDs in it, so a caller who renders several Applications can teach them those of
// the others. Any other custom kind is taken to have a namespace, as Argo CD takes it.
type Scopes map[schema.GroupKind]bool

// Learn adds the scopes that the CRDs among some resources give.
func (s Scopes) Learn(resources []Resource) {
	for _, r := range resources {
		if r.GetKind() == "CustomResourceDefinition" {
			spec := asObject(r.Object["spec"])
			s[schema.GroupKind{Group: spec.text("group"), Kind: asObject(spec["names"]).text("kind")}] = spec.text("scope") == "Cluster"
		}
	}
}

// Apply clears the namespace of each resource whose kind has none.
func (s Scopes) Apply(resources []Resource) {
	for i := range resources {
		if isClusterScoped, _ := s.IsClusterScoped(resources[i].GroupVersionKind().GroupKind()); isClusterScoped {
			resources[i].SetNamespace("")
		}
	}
}

// IsClusterScoped also reports whether the kind is one of Kubernetes' own, or has a known CRD.
func (s Scopes) IsClusterScoped(kind schema.GroupKind) (isClusterScoped, isKnown bool) {
	if kinds, isBuiltIn := clusterScoped[kind.Group]; isBuiltIn {
		return slices.Contains(kinds, kind.Kind), true
	}
	isClusterScoped, isKnown = s[kind]
	return isClusterScoped, isKnown
}

// IsBuiltIn reports whether an API group is one of Kubernetes' own.
func IsBuiltIn(group string) bool {
	_, isBuiltIn := clusterScoped[group]
	return isBuiltIn
}

// clusterScoped has each of Kubernetes' own API groups, and its kinds that have no namespace.
var clusterScoped = map[string][]string{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"apps":                         nil,
	"authentication.k8s.io":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io":         {"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"autoscaling":                  nil,
	"batch":                        nil,
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"coordination.k8s.io":          nil,
	"discovery.k8s.io":             nil,
	"events.k8s.io":                nil,
	"extensions":                   {"PodSecurityPolicy"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}
