// Package treeview prints an inventory as text, JSON or a Mermaid diagram.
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

	isResource, isBuilt bool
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

func (t *Tree) add(n *inventory.Node, withResources bool) *Node {
	view := &Node{Kind: string(n.Kind), Name: n.Name, Namespace: n.Namespace, File: n.File, Repeats: n.Repeats != nil, isBuilt: n.Source != ""}
	if n.Parent != nil && n.Installation != n.Parent.Installation {
		view.Installation = n.Installation.Name
	}
	if n.IsGenerated() {
		view.File = ""
	}
	if gap := n.Gap; gap != nil {
		t.Gaps++
		view.Gap = &Gap{gap.Reason, gitrepo.Redact(gap.Message), gitrepo.Redact(gap.Cure)}
		if gap.Position.File != "" && gap.Position.File != n.File && gap.Reason.IsBroken() || gap.Position.Line > 0 && gap.Reason.IsBroken() {
			view.Gap.Message = gap.Position.String() + ": " + view.Gap.Message
		}
	}
	switch {
	case view.Repeats:
	case n.Kind == inventory.KindSet:
		t.Sets++
	case n.Kind == inventory.KindApplication:
		t.Applications++
	}
	if app := n.Application; app != nil {
		for _, s := range source.Of(&app.Spec) {
			if s.Chart != "" {
				view.Sources = append(view.Sources, "chart "+s.Chart+" "+s.TargetRevision)
			} else if s.Path != "" || s.Ref == "" {
				view.Sources = append(view.Sources, path.Clean(s.Path))
			}
		}
		to := app.Spec.Destination
		view.Destination = strings.TrimSuffix(gitrepo.Redact(cmp.Or(n.Installation.ClusterOf(to), "in-cluster"))+"/"+to.Namespace, "/")
	}
	for _, child := range n.Children {
		view.Children = append(view.Children, t.add(child, withResources))
	}
	if withResources && n.Result != nil {
		for _, r := range n.Result.Resources {
			isShown := slices.ContainsFunc(n.Children, func(child *inventory.Node) bool {
				return string(child.Kind) == r.GetKind() && child.Name == r.GetName()
			})
			if t.Resources++; !isShown {
				view.Children = append(view.Children, &Node{Kind: r.GetKind(), Name: cmp.Or(r.GetName(), r.GetGenerateName()), Namespace: r.GetNamespace(), isResource: true})
			}
		}
	}
	return view
}
