package inventory

import (
	"context"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/parallel"
	"github.com/appset/appset/source"
)

// A usage says what uses a file. One that outweighs another is greater.
type usage int

const (
	unused       usage = iota
	readByParent       // A parent's tool may have read it.
	builtByRoot
	deployedByParent
)

// A candidate is a root, and what its tree would deploy.
type candidate struct {
	*Root
	rank int
	node *Node // nil until it has been grown

	used     map[fileKey]usage
	deployed map[identity]*Node // by Applications
}

// chooseRoots grows the roots that no other deploys. Which those are is known only
// once their trees are, so it grows the most likely first, until none is left in doubt.
func (b *builder) chooseRoots(ctx context.Context) *Inventory {
	candidates := make([]*candidate, len(b.roots))
	for i, root := range b.roots {
		candidates[i] = &candidate{Root: root, rank: root.rank()}
	}
	var kept []*candidate
	claims := newClaims(nil)
	for ctx.Err() == nil {
		pending := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.node != nil || claims.holdFile(c) })
		if len(pending) == 0 {
			break
		}
		first := slices.MinFunc(pending, func(a, b *candidate) int { return a.rank - b.rank }).rank
		pending = outermost(ctx, slices.DeleteFunc(pending, func(c *candidate) bool { return c.rank != first }))
		b.growRoots(ctx, pending)
		for _, c := range pending {
			c.survey()
			b.dropWhatWasDeployed(c)
		}
		kept = undeployed(slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.node == nil || c.IsUnlisted }))
		claims = newClaims(kept)
	}

	inv := &Inventory{rootFiles: map[fileKey]bool{}, used: map[fileKey]usage{}}
	exclusions := exclusionsBy(kept)
	for _, c := range candidates {
		switch n := c.node; {
		case n == nil || b.Installation != "" && c.Settings.Name != b.Installation:
		case c.IsUnlisted && len(n.Children) > 0 && !claims.holdFile(c), claims.isOf[c] && b.isArchived(c, exclusions[c.key()]):
			inv.NotDeployed = append(inv.NotDeployed, c.File)
		case claims.isOf[c] && (len(n.Children)+len(n.objects)+len(n.Diagnostics) > 0 || n.Gap != nil || !c.IsFound):
			inv.Roots = append(inv.Roots, n)
			inv.rootFiles[c.fileKey()] = true
			for key, use := range c.used {
				inv.used[key] = max(inv.used[key], use)
			}
		}
	}
	return inv
}

// growRoots gives each of some candidates its tree.
func (b *builder) growRoots(ctx context.Context, candidates []*candidate) {
	nodes := make([]*Node, len(candidates))
	parallel.Each(candidates, func(i int, c *candidate) {
		b.keepRootOfBase(c)
		nodes[i] = b.openRoot(ctx, c.Root)
	})
	b.grow(ctx, nodes)
	for i, c := range candidates {
		c.node = nodes[i]
		if isRedeployed := c.node.redeployed(); len(isRedeployed) > 0 {
			c.node = b.openRoot(ctx, c.Root)
			c.node.Children = slices.DeleteFunc(c.node.Children, func(n *Node) bool { return isRedeployed[n.identity()] })
			b.grow(ctx, []*Node{c.node})
			for n := range c.node.All() {
				n.IsInRoot = isRedeployed[n.identity()]
			}
		}
	}
}

// redeployed has those of a root's sets and Applications that another of them deploys from the
// same file. They were applied by hand only once, and Argo CD now has what that parent gives.
func (n *Node) redeployed() map[identity]bool {
	isRedeployed := map[identity]bool{}
	for _, parent := range n.Children {
		if isRedeployed[parent.identity()] {
			continue
		}
		for below := range parent.All() {
			if own := below.Repeats; own != nil && own.Parent == n && own.File == below.File && own.identity() != parent.identity() {
				isRedeployed[own.identity()] = true
			}
		}
	}
	return isRedeployed
}

// outermost leaves out the overlays that the search found and that another of them builds
// on. Reading kustomizations is cheap, and once that other has been grown they need no build.
func outermost(ctx context.Context, all []*candidate) []*candidate {
	inputs := make([][]source.Input, len(all))
	parallel.Each(all, func(i int, c *candidate) {
		if c.IsFound && c.Source != nil && c.Source.Helm == nil && c.Err == nil {
			inputs[i] = c.Settings.Renderer.PrepareLocal(ctx, &api.Application{Spec: api.ApplicationSpec{Source: c.Source}}).Inputs
		}
	})
	isBase := map[string]bool{}
	for i, c := range all {
		for _, input := range inputs[i] {
			if input.Role == source.Settings && input.File != c.key() {
				isBase[input.File] = true
			}
		}
	}
	if outer := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return isBase[c.key()] }); len(outer) > 0 {
		return outer
	}
	return all // They build on one another.
}

// survey lists what a grown root's tree uses and deploys.
func (c *candidate) survey() {
	c.used, c.deployed = map[fileKey]usage{}, map[identity]*Node{}
	for n := range c.node.All() {
		if n.Parent != nil && n.Parent.Kind == KindApplication {
			c.deployed[n.identity()] = n
		}
		settings := n.Installation.Settings
		if len(n.Children) > 0 {
			settings = n.Children[0].Installation.Settings
		}
		for _, input := range n.inputs {
			use, key := deployedByParent, fileKey{settings.Name, input.File}
			if input.Role == source.Other {
				use = readByParent
			} else if n.Kind == KindRoot {
				use = builtByRoot
			}
			c.used[key] = max(c.used[key], use)
			key.settings = anyInstallation
			c.used[key] = max(c.used[key], use)
		}
	}
	for _, own := range []fileKey{{c.Settings.Name, c.key()}, {anyInstallation, c.key()}} {
		if c.used[own] == builtByRoot {
			delete(c.used, own)
		}
	}
}

// claims says which of some roots use each file, and deploy each set or Application.
type claims struct {
	isOf     map[*candidate]bool
	files    map[fileKey][]*candidate
	deployed map[identity][]*candidate
}

func newClaims(roots []*candidate) *claims {
	all := &claims{map[*candidate]bool{}, map[fileKey][]*candidate{}, map[identity][]*candidate{}}
	for _, c := range roots {
		all.isOf[c] = true
		for key := range c.used {
			all.files[key] = append(all.files[key], c)
		}
		for id := range c.deployed {
			all.deployed[id] = append(all.deployed[id], c)
		}
	}
	return all
}

// isTaken reports whether a usage of a root's file takes that root's place. One that
// the project file lists gives way only to a parent.
func (r *Root) isTaken(use usage) bool {
	if r.isOtherLanguage() { // It is no root by itself, so any tool that may read it is its likeliest reader.
		return use != unused
	}
	return !r.AsWritten && (use == deployedByParent || use == builtByRoot && (r.IsFound || r.Source == nil))
}

// holdFile reports whether another root deploys or builds from c's file.
func (all *claims) holdFile(c *candidate) bool {
	key := c.fileKey()
	return slices.ContainsFunc(all.files[key], func(other *candidate) bool { return other != c && c.isTaken(other.used[key]) })
}

// hold is like holdFile, and is also true for a copy of what another root deploys, such
// as the manifest that a parent was first applied from. Two sets of one name are a
// mistake, so a set is taken for a copy only if that parent may have read its file.
func (all *claims) hold(c *candidate) bool {
	isCopy := func(n *Node) bool {
		return slices.ContainsFunc(all.deployed[n.identity()], func(other *candidate) bool {
			// Each cluster may have a root of the same name that deploys itself.
			own := c.deployed[n.identity()]
			isNamesake := own != nil && !own.deploysAs(other.deployed[n.identity()])
			return other != c && !isNamesake && (n.Kind == KindApplication || other.used[c.fileKey()] != unused)
		})
	}
	return all.holdFile(c) || len(c.node.Children) > 0 && !c.AsWritten && !slices.ContainsFunc(c.node.Children, func(n *Node) bool { return !isCopy(n) })
}

// undeployed returns the roots that none of the others in the result deploys.
func undeployed(open []*candidate) (kept []*candidate) {
	for len(open) > 0 {
		free := slices.DeleteFunc(slices.Clone(open), newClaims(open).hold)
		if len(free) == 0 { // They deploy one another. One that also deploys its own file is the likeliest root.
			free = []*candidate{open[max(slices.IndexFunc(open, (*candidate).deploysItself), 0)]}
		}
		taken := newClaims(free)
		kept, open = append(kept, free...), slices.DeleteFunc(open, func(c *candidate) bool { return taken.isOf[c] || taken.hold(c) })
	}
	return kept
}

func (c *candidate) deploysItself() bool {
	return c.used[c.fileKey()] == deployedByParent
}
