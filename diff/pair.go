package diff

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// An entry is a node of one side, linked to the same node of the other.
type entry struct {
	*inventory.Node
	parent   *entry
	children []*entry
	other    *entry // nil if the other side lacks it
	file     string // from the top of the repository
	isHead   bool
	// removal is what happens to one of the base. It is worked out after its parent's.
	removal removal
	// isLeftBehind is true for one of the head that is no longer in Git, or lies below such a one.
	isLeftBehind bool
	// isKeptByParent is true for one of the base that has a new parent, while its old one is left behind with it.
	isKeptByParent bool
}

// entriesOf lists some nodes of a side, each after its parent.
func entriesOf(nodes iter.Seq[*inventory.Node], isHead bool, repoPath func(string) string) (all []*entry) {
	byNode, paths := map[*inventory.Node]*entry{}, map[string]string{}
	for n := range nodes {
		if _, isKnown := paths[n.File]; !isKnown {
			paths[n.File] = repoPath(n.File)
		}
		e := &entry{Node: n, parent: byNode[n.Parent], file: paths[n.File], isHead: isHead}
		all = append(all, e)
		if e.parent != nil {
			e.parent.children = append(e.parent.children, e)
		}
		if len(n.Children) > 0 {
			byNode[n] = e
		}
	}
	return all
}

// descendants lists all that lies below an entry, each after its parent.
func (e *entry) descendants() (all []*entry) {
	for _, child := range e.children {
		all = append(append(all, child), child.descendants()...)
	}
	return all
}

func (e *entry) root() *entry {
	for e.parent != nil {
		e = e.parent
	}
	return e
}

func link(before, after *entry) { before.other, after.other = after, before }

// setName is empty for an Application that no set generates.
func (e *entry) setName() string {
	if e.IsGenerated() {
		return e.parent.Name
	}
	return ""
}

// A pairKey holds some of what tells an entry from the others.
type pairKey struct {
	kind                                  inventory.Kind
	name, installation, namespace, parent string
	root, file, source                    string
}

// placeOf returns what Argo CD knows an entry by.
func placeOf(e *entry) pairKey {
	key := pairKey{kind: e.Kind, name: e.Name, installation: e.Installation.Name, namespace: e.Namespace}
	if e.Name == "" { // Only its file tells it from another.
		key.file = e.file
	}
	return key
}

// pair links some entries of the two sides. Those that one key leaves are tried with the next.
func (c *comparison) pair(base, head []*entry) {
	withFile := func(key pairKey, e *entry) pairKey {
		key.file, key.source = e.file, e.Source
		return key
	}
	withParent := func(e *entry) pairKey {
		key := placeOf(e)
		if e.parent != nil {
			key.parent = string(e.parent.Kind) + e.parent.Name
		}
		return key
	}
	anywhere := func(e *entry) pairKey { return pairKey{kind: e.Kind, name: e.Name, file: placeOf(e).file} }
	always := func(_, _ *entry) bool { return true }
	areOriginals := func(before, after *entry) bool { return before.Repeats == nil && after.Repeats == nil }
	withRoot := func(e *entry) pairKey { // Overlays for separate clusters often give the same names.
		key := withParent(e)
		key.root = e.root().file
		return key
	}

	pairBy(base, head, func(e *entry) pairKey { return withFile(withRoot(e), e) }, areOriginals)
	pairBy(base, head, withRoot, areOriginals)
	pairBy(base, head, withParent, hasSameOrigin)
	pairBy(base, head, func(e *entry) pairKey { return withFile(withParent(e), e) }, always)
	pairBy(base, head, withParent, always)
	pairBy(base, head, func(e *entry) pairKey { return withFile(placeOf(e), e) }, always)
	pairBy(base, head, placeOf, always)
	pairBy(base, head, func(e *entry) pairKey { return withFile(anywhere(e), e) }, c.maySharePlace)
	pairBy(base, head, anywhere, c.maySharePlace)
	pairBy(base, head, func(e *entry) pairKey { // A file that cannot be read has only moved.
		return pairKey{kind: e.Kind, name: e.Name, installation: e.Installation.Name, source: cmp.Or(e.Gap, &inventory.Gap{}).Inputs}
	}, func(before, _ *entry) bool { return before.Name == "" && before.Gap != nil && before.Gap.Inputs != "" })
}

// hasSameOrigin tells namesakes apart whose files have moved: two roots' Applications deploy
// the same sources, and any others have parents that are paired.
func hasSameOrigin(before, after *entry) bool {
	if before.parent == nil || before.parent.Kind != inventory.KindRoot {
		return before.parent != nil && before.parent.other == after.parent
	}
	return before.Application != nil && after.Application != nil && reflect.DeepEqual(source.Of(&before.Application.Spec), source.Of(&after.Application.Spec))
}

func pairBy(base, head []*entry, key func(*entry) pairKey, areSame func(before, after *entry) bool) {
	unpaired := map[pairKey][]*entry{}
	for _, after := range head {
		if after.other == nil {
			unpaired[key(after)] = append(unpaired[key(after)], after)
		}
	}
	for _, before := range base {
		if before.other != nil || len(unpaired) == 0 {
			continue
		}
		candidates := unpaired[key(before)]
		if i := slices.IndexFunc(candidates, func(after *entry) bool { return after.other == nil && areSame(before, after) }); i >= 0 {
			link(before, candidates[i])
		}
	}
}

// maySharePlace allows for two edits that move nothing in a cluster: writing
// down a namespace that was left to whatever applied the manifest, and naming
// or renaming installations in the project file.
func (c *comparison) maySharePlace(before, after *entry) bool {
	if before.Namespace != after.Namespace && before.Namespace != "" && after.Namespace != "" {
		return false
	}
	old, now := before.Installation, after.Installation
	if old.Name == now.Name {
		return true
	}
	if c.baseInstallations == nil || wayFromRoot(old) != wayFromRoot(now) {
		return false
	}
	isGone, isNew := !slices.Contains(c.headInstallations, old.Settings.Name), !slices.Contains(c.baseInstallations, now.Settings.Name)
	return isGone && isNew || (isGone || isNew) && before.file == after.file && before.Source == after.Source
}

// wayFromRoot names the clusters through which parents reach an installation.
func wayFromRoot(in *inventory.Installation) string {
	return strings.Trim(strings.TrimPrefix(in.Name, in.Settings.Name), "/")
}

// hasSameParent reports whether an entry that both sides have stays with its parent.
// It makes no difference which root has it.
func (e *entry) hasSameParent() bool {
	if e.parent.Kind == inventory.KindRoot {
		return e.other.parent.Kind == inventory.KindRoot
	}
	return e.parent.other == e.other.parent
}

// isHidden reports whether an entry that the other side lacks may lie in a gap there.
func (c *comparison) isHidden(e *entry) bool {
	switch {
	case e.other != nil || e.parent != nil && e.parent.other.isStalled():
		return false
	case c.unreadable[unreadableFile{everyFile, !e.isHead}] || c.unreadable[unreadableFile{e.file, !e.isHead}]:
		return true
	case e.parent == nil:
		return false
	case e.parent.other == nil:
		return c.isHidden(e.parent)
	}
	// Where each side has only the same part of a parent, that part can be compared.
	gap := e.parent.other.Gap
	return gap != nil && (!gap.IsPartial || e.parent.Gap == nil && e.parent.Kind != inventory.KindRoot)
}

// An unreadableFile is one that has a document whose name cannot be told, on one side.
type unreadableFile struct {
	file   string
	isHead bool
}

// everyFile stands for them all, where a side cannot be read at all. No file has this name.
const everyFile = "\x00"
