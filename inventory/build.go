package inventory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/parallel"
)

// Depth says how far [Build] goes. Each includes those before it.
type Depth int

// The depths.
const (
	// Manifests reads the roots, and runs no generator.
	Manifests Depth = iota
	// Applications generates the roots' sets.
	Applications
	// Sources reads the inputs of each Application's sources, and runs no build for them.
	Sources
	// Tree follows parents to their children.
	Tree
)

// Options say how to build an inventory.
type Options struct {
	Depth Depth

	// Settings lists those of every installation, also of one that has no root.
	Settings []*Settings

	// Installation, if not empty, keeps only the roots whose Settings have that name.
	// The trees of the others still take what they deploy.
	Installation string

	// AsController gives each set that has no addition Argo CD's own result, where
	// its Settings do not say otherwise.
	AsController bool

	// GuessSets follows the sets of a chart that nothing deploys, as its default values give
	// them. It suits a report. The chart is a gap either way, since its real values are not known.
	GuessSets bool

	// Base, if not nil, returns the inventory before a change. What that deploys
	// through a parent is no root here, so it is gone once no parent deploys it.
	Base func() *Inventory
	// KeptClusters names cluster Secrets of the Base that stay in Argo CD, though nothing deploys them.
	KeptClusters []string

	// Visit, if not nil, gets each node of the finished tree, before its children. Its
	// error is then the node's, or that of the set which generated it. Below the depth
	// Tree, an Application that a set generates is visited as it comes, and is not kept.
	Visit func(*Node) error
	// KeepGoing visits the good Applications of a set that fails, and no others.
	// Without it, some of them and a few bad ones may be visited before the failure.
	KeepGoing bool

	// Report, if not nil, gets the diagnostics of each node in the same order.
	Report func(*Node, *diag.Diagnostic)
	// Listen, if not nil, gets the warnings and notices of what runs with a [Set]'s Options.
	Listen func(*diag.Diagnostic)
}

// These bound a tree whose parents keep making new ones.
const (
	mostAncestors = 32
	mostParents   = 10_000
	// mostRounds is how often a tree is built to settle its clusters.
	mostRounds = 5
)

// Build returns the inventory of some roots. What goes wrong is in its gaps and
// diagnostics. It fails only if the context ends, and the result is then incomplete.
func Build(ctx context.Context, roots []*Root, options Options) (*Inventory, error) {
	if options.Base != nil {
		options.Base = sync.OnceValue(options.Base)
	}
	var b *builder
	var inv *Inventory
	clusters, dropped := clustersByInstallation{}, map[string][]string{}
	for round := 1; ; round++ {
		b = newBuilder(roots, options, clusters, dropped)
		inv = b.chooseRoots(ctx)
		b.collectObjects(inv)
		b.compareClusters(inv)
		clusters, dropped = inv.clusters, b.droppedSinceBase(inv)
		if b.hasUsed(clusters, dropped) || ctx.Err() != nil {
			break
		}
		if round == mostRounds {
			inv.Roots[0].fail(&diag.Diagnostic{
				Severity: diag.Error, Code: diag.Circle, Position: inv.Roots[0].Position(),
				Message: "the clusters never settle: the sets deploy cluster Secrets that change what those sets deploy",
			}, "")
			break
		}
	}
	b.finish(ctx, inv)
	inv.builder = b
	for _, settings := range options.Settings {
		inv.Installations = append(inv.Installations, settings.Name)
	}
	return inv, context.Cause(ctx)
}

// A builder is the state of one round of [Build].
type builder struct {
	Options
	roots      []*Root
	rootsByKey map[string][]*Root
	settings   []*Settings // of the roots

	// These are from the round before.
	clusters        clustersByInstallation
	droppedClusters map[string][]string

	mu            sync.Mutex
	installations map[string]*Installation
	keptBytes     atomic.Int64
	parents       int
	resultBytes   int64

	// These are [Inventory.childrenOfParents] and [Inventory.parents] of the base.
	wasChild  map[identity]bool
	wasParent map[[2]identity]bool
	listBase  sync.Once
}

func newBuilder(roots []*Root, options Options, clusters clustersByInstallation, dropped map[string][]string) *builder {
	b := &builder{
		Options: options, roots: roots, clusters: clusters, droppedClusters: dropped,
		rootsByKey: map[string][]*Root{}, installations: map[string]*Installation{},
	}
	for _, root := range roots {
		b.rootsByKey[root.key()] = append(b.rootsByKey[root.key()], root)
		if !slices.Contains(b.settings, root.Settings) {
			b.settings = append(b.settings, root.Settings)
		}
	}
	return b
}

// grow is the worklist. It goes down from some roots that have been opened, level by level.
func (b *builder) grow(ctx context.Context, roots []*Node) {
	seen := map[*Node]map[identity][]*Node{} // by root
	for level := roots; len(level) > 0 && ctx.Err() == nil; {
		// A set uses all processors by itself, and its inputs are asked one at a time.
		parallel.Each(level, func(_ int, n *Node) {
			if n.Kind == KindApplication && ctx.Err() == nil {
				b.follow(ctx, n)
			}
		})
		var next []*Node
		for _, n := range level {
			if n.Kind == KindSet {
				b.generateChildren(ctx, n)
			}
			root := n.top()
			if seen[root] == nil {
				seen[root] = map[identity][]*Node{}
			}
			for _, child := range n.Children {
				if b.admit(ctx, child, seen[root]) && b.Depth == Tree && !root.Root.IsUnlisted {
					next = append(next, child)
				}
			}
		}
		level = next
	}
}

func (n *Node) top() *Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}
