// Package treeview prints an inventory as text, JSON or a Mermaid diagram, and the
// resources of its Applications.
package treeview

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// A Tree is an inventory as every format shows it.
type Tree struct {
	Installations []Installation `json:"installations"`
	NotDeployed   []string       `json:"notDeployed,omitempty"`
	Sets          int            `json:"sets"`
	Applications  int            `json:"applications"`
	Resources     int            `json:"resources,omitempty"`
	Gaps          int            `json:"gaps"`
}

// An Installation is the roots of one Argo CD.
type Installation struct {
	Name  string  `json:"name"`
	Roots []*Node `json:"roots"`
}

// A Node is a root, a set, an Application or a resource.
type Node struct {
	Kind      string `json:"kind"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	File      string `json:"file,omitempty"`
	// Installation is set where it differs from the parent's.
	Installation string `json:"installation,omitempty"`
	// Sources and Destination say what an Application deploys, and where.
	Sources     []string `json:"sources,omitempty"`
	Destination string   `json:"destination,omitempty"`
	// Repeats is true if an earlier node is the same, and has what lies below.
	Repeats  bool    `json:"repeats,omitempty"`
	Gap      *Gap    `json:"gap,omitempty"`
	Children []*Node `json:"children,omitempty"`

	isResource bool
	isBuilt    bool // It comes from an overlay or a chart.
}

// A Gap is what could not be read of a node. Its JSON has the names that [WriteResources]
// and a plan use, where a reason is a sentence.
type Gap struct {
	Reason  source.Reason `json:"class"`
	Message string        `json:"reason"`
	Cure    string        `json:"cure,omitempty"`
}

// New returns the view of an inventory. A root that has no set, Application or gap is left out.
func New(inv *inventory.Inventory, withResources bool) *Tree {
	t := &Tree{Installations: []Installation{}, NotDeployed: inv.NotDeployed}
	for _, root := range inv.Roots {
		if len(root.Children) == 0 && root.Gap == nil {
			continue
		}
		if n := len(t.Installations); n == 0 || t.Installations[n-1].Name != root.Installation.Name {
			t.Installations = append(t.Installations, Installation{Name: root.Installation.Name})
		}
		last := &t.Installations[len(t.Installations)-1]
		last.Roots = append(last.Roots, t.add(root, withResources))
	}
	return t
}

// add returns the view of a node and of all below it, and adds them to the counts.
func (t *Tree) add(n *inventory.Node, withResources bool) *Node {
	view := &Node{Kind: string(n.Kind), Name: n.Name, Namespace: n.Namespace, File: n.File, Repeats: n.Repeats != nil, isBuilt: n.Source != ""}
	if n.Parent != nil && n.Installation != n.Parent.Installation {
		view.Installation = n.Installation.Name
	}
	if n.IsGenerated() {
		view.File = ""
	}
	if n.Gap != nil {
		t.Gaps++
		view.Gap = gapOf(n)
	}
	switch {
	case view.Repeats, n.Name == "" && n.Gap != nil:
	case n.Kind == inventory.KindSet:
		t.Sets++
	case n.Kind == inventory.KindApplication:
		t.Applications++
	}
	if n.Application != nil {
		view.Sources, view.Destination = describeSources(n), describeDestination(n)
	}
	for _, child := range n.Children {
		view.Children = append(view.Children, t.add(child, withResources))
	}
	if withResources && n.Result != nil {
		t.Resources += len(n.Result.Resources)
		view.Children = append(view.Children, otherResources(n)...)
	}
	return view
}

// gapOf starts the message of a broken node with the place to mend, if that says more
// than the node's own file does.
func gapOf(n *inventory.Node) *Gap {
	gap := &Gap{Reason: n.Gap.Reason, Message: gitrepo.Redact(n.Gap.Message), Cure: gitrepo.Redact(n.Gap.Cure)}
	at := n.Gap.Position
	isInOtherFile := at.File != "" && at.File != n.File
	if gap.Reason.IsBroken() && (isInOtherFile || at.Line > 0) {
		gap.Message = at.String() + ": " + gap.Message
	}
	return gap
}

// describeSources leaves out a source that only lends its files to others through a ref.
func describeSources(n *inventory.Node) (sources []string) {
	for _, s := range source.Of(&n.Application.Spec) {
		if s.Chart != "" {
			sources = append(sources, "chart "+s.Chart+" "+s.TargetRevision)
		} else if s.Path != "" || s.Ref == "" {
			sources = append(sources, path.Clean(s.Path))
		}
	}
	return sources
}

// describeDestination returns CLUSTER/NAMESPACE, or only the cluster if there is no namespace.
func describeDestination(n *inventory.Node) string {
	to := n.Application.Spec.Destination
	cluster := gitrepo.Redact(cmp.Or(n.Installation.ClusterOf(to), "in-cluster"))
	return strings.TrimSuffix(cluster+"/"+to.Namespace, "/")
}

// otherResources returns the resources of an Application but for the sets and
// Applications, which the tree shows as its children already.
func otherResources(n *inventory.Node) (views []*Node) {
	for _, r := range n.Result.Resources {
		isChild := slices.ContainsFunc(n.Children, func(child *inventory.Node) bool {
			return string(child.Kind) == r.GetKind() && child.Name == r.GetName()
		})
		if !isChild {
			views = append(views, &Node{Kind: r.GetKind(), Name: cmp.Or(r.GetName(), r.GetGenerateName()), Namespace: r.GetNamespace(), isResource: true})
		}
	}
	return views
}
