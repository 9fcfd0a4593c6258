package inventory

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/source"
)

// An Inventory is what Argo CD would hold.
type Inventory struct {
	// Roots are in the order in which they were given.
	Roots []*Node
	// Installations has the names that the project file gives, also of those that have no root.
	Installations []string
	// NotDeployed names the manifests that the kustomization beside them does not list, or that a parent excludes.
	NotDeployed []string
	// LostClusters names the cluster Secrets that an Application of [Options.Base] deploys, and none here does.
	LostClusters []string

	rootFiles map[fileKey]bool
	// used has the files that the tree deploys or builds from.
	used map[fileKey]usage
	// clusters has those whose Secrets the tree deploys, by installation.
	clusters clustersByInstallation
	// secretHolders says whether a root or an Application deploys each of them, by installation and Secret.
	secretHolders map[[2]string]Kind
	builder       *builder // nil for the inventory of [Of]
}

// All yields every node, each before its children.
func (inv *Inventory) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, root := range inv.Roots {
			if !root.walk(yield) {
				return
			}
		}
	}
}

// All yields the node and all below it, each before its children.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

// A Kind says what a [Node] is.
type Kind string

// The kinds.
const (
	KindRoot        Kind = "root"
	KindSet         Kind = api.ApplicationSetKind
	KindApplication Kind = api.ApplicationKind
	// KindUnreadable is a document whose kind cannot be told. It always has a gap.
	KindUnreadable Kind = "unreadable"
	// KindObject stands for an installation's Projects and Config, which are no nodes.
	KindObject Kind = "object"
)

// A Node is a root, a set or an Application. The resources of an Application are in its Result.
type Node struct {
	Kind            Kind
	Name, Namespace string
	Installation    *Installation
	Parent          *Node
	Children        []*Node
	Place

	// Root is set for a root.
	Root *Root
	// Set is set for a set that could be parsed.
	Set *Set
	// Application is set for an Application that could be read. If a set generated it,
	// Row names its row, and SyncPolicy is the set's as rendered for that.
	Application *api.Application
	Row         string
	SyncPolicy  api.SetSyncPolicy

	// Build has the inputs of an Application, or of a root that is built.
	Build *source.Build
	// Result is nil until the sources have been rendered. See [Render].
	Result *source.Result

	// Repeats is the earlier node that this one is the same as, such as a root that
	// deploys itself. What lies below them is only under that one.
	Repeats *Node
	// IsInRoot is true for a node that its root holds too, and that a parent has taken over.
	IsInRoot bool
	// Gap is nil if all of the node is known.
	Gap *Gap
	// Diagnostics are the messages of reading the node, and for a set of running it.
	Diagnostics []*diag.Diagnostic

	// objects are the AppProjects, settings and cluster Secrets that the node holds or deploys.
	objects []*Object
	// inputs are those that the node has applied.
	inputs      []source.Input
	isGenerated bool // for a set: its rows are its children
}

// A Place says where something was written.
type Place struct {
	// File is the manifest. For what a tool builds it is the nearest real file.
	File string
	// Source is the folder of the overlay or chart that built it, if any.
	Source string

	position func(path ...string) diag.Position
}

// Position returns the place of a field, or else of the nearest one above it.
func (o Place) Position(path ...string) diag.Position {
	if o.position == nil {
		return diag.Position{File: o.File}
	}
	return o.position(path...)
}

// An Object is a resource that configures Argo CD.
type Object struct {
	Kind, Name string
	Fields     map[string]any
	Place
	// IsDeployed is false for one that only lies in a root's file.
	IsDeployed bool

	installation *Installation
}

// IsGenerated reports whether a set generated the node.
func (n *Node) IsGenerated() bool { return n.Parent != nil && n.Parent.Kind == KindSet }

// Cluster names the cluster that an Application deploys to, among those of all installations.
func (n *Node) Cluster() string {
	return strings.Trim(n.Installation.Name+"/"+n.Installation.ClusterOf(n.Application.Spec.Destination), "/")
}

// String returns a phrase such as "the set shop" for a message.
func (n *Node) String() string {
	switch {
	case n.Kind == KindSet && n.Name != "":
		return "the set " + n.Name
	case n.Kind == KindApplication && n.Name != "":
		return "the Application " + n.Name
	}
	return cmp.Or(n.Source, n.File)
}

// adopt makes a node the last child of n.
func (n *Node) adopt(child *Node) *Node {
	child.Parent, n.Children = n, append(n.Children, child)
	return child
}

// generated returns the node for one result of a set. Its fields are found in the set's template.
func (n *Node) generated(result appset.Result) *Node {
	app := result.Application
	return &Node{
		Kind: KindApplication, Name: app.Name, Namespace: app.Namespace, Installation: n.Installation, Parent: n,
		Place: n.Set.template, Application: app, Row: result.Source, SyncPolicy: result.SyncPolicy,
	}
}

// identity is what tells a set or an Application from the others.
type identity struct {
	installation    string
	kind            Kind
	namespace, name string
}

func (n *Node) identity() identity { return identity{n.Installation.Name, n.Kind, n.Namespace, n.Name} }

// Of returns the inventory of sets and Applications that the caller has read and
// generated. Each gets a root of its own. A set's results are its children, and a set
// with an error has a gap instead.
func Of(manifests ...Manifest) *Inventory {
	inv, installations := &Inventory{}, map[string]*Installation{}
	for _, m := range manifests {
		if installations[m.Installation] == nil {
			installations[m.Installation] = newInstallation(&Settings{Name: m.Installation}, m.Installation, nil, nil)
		}
		place := Place{File: m.File}
		root := &Node{Kind: KindRoot, Installation: installations[m.Installation], Place: place}
		n := root.adopt(&Node{Kind: KindApplication, Installation: root.Installation, Place: place, Application: m.Application})
		inv.Roots = append(inv.Roots, root)
		if m.Set == nil {
			n.Name, n.Namespace = m.Application.Name, m.Application.Namespace
			continue
		}
		n.Kind, n.Name, n.Namespace = KindSet, m.Set.Name, m.Set.Namespace
		n.Set = &Set{ApplicationSet: m.Set, Place: place, template: place}
		if m.Err != nil {
			n.Gap = gapOf(m.Err)
			continue
		}
		for _, result := range m.Results {
			n.adopt(n.generated(result))
		}
	}
	return inv
}

// A Manifest is a set with the outcome of generating it, or a plain Application.
type Manifest struct {
	File, Installation string

	Set     *api.ApplicationSet
	Results []appset.Result
	Err     error

	Application *api.Application
}
