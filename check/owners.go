package check

import (
	"path"
	"reflect"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// An applicationID is what Argo CD knows an Application by.
type applicationID struct{ installation, namespace, name string }

func applicationIDOf(n *inventory.Node) applicationID {
	return applicationID{n.Installation.Name, n.Namespace, n.Name}
}

// isBelowNamesake reports whether an Application is what one above it makes of itself. The
// one above may have been applied to a namespace that its manifest does not name.
func isBelowNamesake(n *inventory.Node) bool {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.Application != nil && above.Name == n.Name && above.Installation == n.Installation {
			return true
		}
	}
	return false
}

// areTogether reports whether two nodes of one installation are known to reach the same Argo CD.
// With no project file, the roots that a search finds are often alternatives, one for each
// environment, so of those only manifests that lie side by side count.
func (c *Checker) areTogether(a, b *inventory.Node) bool {
	rootA, rootB := rootOf(a), rootOf(b)
	if c.options.HasProjectFile || rootA == rootB || rootA.Root == nil || !rootA.Root.IsFound && !rootB.Root.IsFound {
		return true
	}
	isInManifest := func(n, root *inventory.Node) bool { return root.Source == "" && ownerOf(n).Parent == root }
	return isInManifest(a, rootA) && isInManifest(b, rootB) && path.Dir(rootA.File) == path.Dir(rootB.File)
}

func rootOf(n *inventory.Node) *inventory.Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// checkOwners finds a resource that one Application has twice, or that two have. Applications of one
// name have their own notice.
func (c *Checker) checkOwners(rendered []*inventory.Node, duplicates map[string]bool) {
	type place struct {
		cluster string
		source.ID
	}
	type owner struct {
		*inventory.Node
		resource *source.Resource
	}
	isCompared := func(r *source.Resource) bool {
		return r.GetName() != "" && !r.IsNeverApplied() && (r.GetKind() != api.ApplicationKind || !duplicates[r.GetName()])
	}
	owners := map[place]owner{}
	for _, n := range rendered {
		for i := range n.Result.Repeated {
			if r := &n.Result.Repeated[i]; isCompared(r) {
				c.inResource(n, diag.RepeatedResource, r, "", "the Application has %s twice, and Argo CD applies only the later one", r.ID()).
					hint = "remove or rename this one"
			}
		}
		cluster := n.Cluster()
		if isBelowNamesake(n) || hasPlaceholder(cluster+n.Application.Spec.Destination.Namespace) {
			continue
		}
		for i := range n.Result.Resources {
			r := &n.Result.Resources[i]
			if !isCompared(r) || r.IsHook() { // Argo CD does not look for a hook's other owner.
				continue
			}
			switch first, isTaken := owners[place{cluster, r.ID()}]; {
			case !isTaken:
				owners[place{cluster, r.ID()}] = owner{n, r}
			case applicationIDOf(first.Node) == applicationIDOf(n) || !c.areTogether(first.Node, n):
			case r.GetKind() == "CustomResourceDefinition" && reflect.DeepEqual(r.Object, first.resource.Object): // Argo CD marks no CRD with an owner.
			default:
				c.inResource(n, diag.SharedResource, r, "", "%s is in both %s and %s, which take it from each other", r.ID(), first.Node, n).
					hint = "leave it in only one of them"
			}
		}
	}
}
