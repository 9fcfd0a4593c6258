package diff

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// A deployment is an Application whose resources may differ. One of its sides may be nil.
type deployment struct {
	before, after *entry
	// applied is the head's Application as its parent will leave it.
	applied *api.Application
	// isDeleted is true if the base's resources meet the Application's deletion, and not a prune.
	isDeleted bool
	// beforeAgain and afterAgain are second renders, where a chart may give random values.
	beforeAgain, afterAgain *source.Result
	// asksForAPIs is true if a chart may render more in the cluster than here. The results
	// are then those for a cluster that has every API which it asks for, or nil if that fails.
	asksForAPIs                   bool
	beforeWithAPIs, afterWithAPIs *source.Result
}

// rendered returns the node that has an Application's build and resources.
func (e *entry) rendered() *inventory.Node {
	if e == nil {
		return &inventory.Node{}
	}
	return cmp.Or(e.Repeats, e.Node)
}

// mayDiffer is false only if both sides read the same, and put it in the same place.
func (d *deployment) mayDiffer() bool {
	before, after := d.before.rendered().Build, d.after.rendered().Build
	return before != nil && after != nil && (d.isDeleted || before.Digest != after.Digest || d.changesCluster() || d.applied != d.after.Application)
}

func (d *deployment) changesCluster() bool {
	old, now := d.before.Application.Spec.Destination, d.applied.Spec.Destination
	return (old.Name != now.Name || old.Server != now.Server) && d.before.Installation.ClusterOf(old) != d.after.Installation.ClusterOf(now)
}

// mayKeepCluster is true for a change of cluster between a name and an address that no known cluster has.
func (d *deployment) mayKeepCluster() bool {
	old, now := d.before.Application.Spec.Destination, d.applied.Spec.Destination
	from, to := d.before.Installation.ClusterOf(old), d.after.Installation.ClusterOf(now)
	return !d.isDeleted && (old.Server == "") != (now.Server == "") && from != "" && to != "" && strings.Contains(from, "://") != strings.Contains(to, "://")
}

// pruneOf returns the sweep for an Application that stays.
func (d *deployment) pruneOf() *sweep {
	old, now := &d.before.Application.Spec, &d.applied.Spec
	s := &sweep{Installation: d.after.Installation, app: d.applied, changesCluster: d.changesCluster()}
	// A source in Git gets a new revision with the change itself.
	s.changesOnlyNamespace = old.Destination.Namespace != now.Destination.Namespace && reflect.DeepEqual(source.Of(old), source.Of(now)) &&
		!slices.ContainsFunc(source.Of(now), func(s api.Source) bool { return s.Chart == "" })
	if result := d.after.rendered().Result; result != nil {
		s.leavesOnlyHooks = !slices.ContainsFunc(result.Resources, func(r source.Resource) bool { return !r.IsHook() })
	}
	return s
}

// cascadeOf returns the sweep for an Application that is deleted.
func (d *deployment) cascadeOf() *sweep {
	e := d.before
	return &sweep{isCascade: true, Installation: e.Installation, app: e.Application, losesCluster: e.losesCluster(), applicationWaits: e.removal.fate == Waits}
}

// byID lists resources in order, and by their identity. One with a generateName is known by that.
func byID(result *source.Result) (ids []source.ID, resources map[source.ID]*source.Resource) {
	resources = map[source.ID]*source.Resource{}
	for i := range cmp.Or(result, &source.Result{}).Resources {
		r := &result.Resources[i]
		id := r.ID()
		for n := 2; id.Name == "" || resources[id] != nil; n++ {
			if id.Name = r.GetGenerateName() + "*"; n > 2 {
				id.Name += fmt.Sprint(n - 1)
			}
		}
		ids, resources[id] = append(ids, id), r
	}
	return ids, resources
}

// compareResources lists what happens to the resources of every deployment that both sides could render.
func (c *comparison) compareResources() {
	for _, d := range c.deployments {
		if d.before != nil && d.before.rendered().Result == nil || d.after != nil && d.after.rendered().Result == nil {
			continue // It is a gap.
		}
		first := len(c.report.Resources)
		c.compareDeployment(d)
		c.linkNewHashes(d, c.report.Resources[first:])
		c.listWhatDependsOnAPIs(d, c.report.Resources[first:])
	}
	c.markMoves()
	c.markEmptiedNamespaces()
}

func (c *comparison) compareDeployment(d *deployment) {
	oldIDs, old := byID(d.before.rendered().Result)
	newIDs, now := byID(d.after.rendered().Result)
	_, oldAgain := byID(d.beforeAgain)
	_, nowAgain := byID(d.afterAgain)
	startsAnew := d.before == nil || d.after == nil || d.isDeleted || d.changesCluster()
	// A name that a second render does not repeat is made up anew each time.
	isSteady := func(id source.ID, again map[source.ID]*source.Resource) bool {
		return len(again) == 0 || again[id] != nil
	}

	// A hook is no target of a sync, so the resource that it used to be is left over.
	isKept := func(id source.ID) bool {
		return !startsAnew && old[id] != nil && now[id] != nil && (old[id].IsHook() || !now[id].IsHook())
	}

	var applied []Resource
	madeUp := map[string]int{} // how many of each kind have such a name in the head
	for _, id := range newIDs {
		r := newResource(Create, id, d.after, d.after)
		switch {
		case isKept(id):
			r.Action, r.Fields = Update, c.steadyFields(d, id, old[id], now[id], oldAgain[id], nowAgain[id])
			if len(r.Fields) == 0 {
				continue
			}
		case !isSteady(id, nowAgain):
			c.noteVolatile(d, id, "its name")
			madeUp[id.Kind]++
			continue
		}
		applied = append(applied, r)
		c.secrets = appendSecrets(c.secrets, old[id], now[id])
	}
	var removed []source.ID
	for _, id := range oldIDs {
		switch {
		case isKept(id):
		case !startsAnew && !isSteady(id, oldAgain) && madeUp[id.Kind] > 0:
			madeUp[id.Kind]--
		default:
			removed = append(removed, id)
			c.secrets = appendSecrets(c.secrets, old[id], nil)
		}
	}
	if len(removed) > 0 {
		c.listRemovals(d, removed, old, len(applied) > 0)
	}
	c.report.Resources = append(c.report.Resources, applied...)
}

// listRemovals gives some resources of the base their fates.
func (c *comparison) listRemovals(d *deployment, ids []source.ID, old map[source.ID]*source.Resource, othersDiffer bool) {
	removed := make([]*source.Resource, len(ids))
	for i, id := range ids {
		removed[i] = old[id]
	}
	s := d.cascadeOf()
	if !d.isDeleted {
		s = d.pruneOf()
		s.staysInSync = !othersDiffer && !slices.ContainsFunc(removed, func(r *source.Resource) bool { return !keepsInSync(r) })
	}
	s.findConfirmations(removed...)
	for _, id := range ids {
		r := newResource(Remove, id, d.before, cmp.Or(d.after, d.before))
		r.Fate, r.Reason = s.fateOf(old[id])
		c.report.Resources = append(c.report.Resources, r)
	}
}

func newResource(action Action, id source.ID, in, written *entry) Resource {
	return Resource{
		Action: action, Application: in.Name, Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Fields: []Field{},
		Installation: in.Installation.Name, Set: written.setName(), File: written.file, cluster: in.Cluster(),
	}
}

// steadyFields returns the differences, but for those in fields that differ from one render
// to the next on both sides. The second renders may be nil.
func (c *comparison) steadyFields(d *deployment, id source.ID, old, now, oldAgain, nowAgain *source.Resource) []Field {
	fields := resourceFields(old.Object, now.Object)
	if oldAgain == nil || nowAgain == nil || len(fields) == 0 {
		return fields
	}
	varies := map[string]int{}
	for _, pair := range [][2]*source.Resource{{old, oldAgain}, {now, nowAgain}} {
		walkResource("", pair[0].Object, pair[1].Object, shown, func(path string, _, _ any, _ secrecy) { varies[path]++ })
	}
	return slices.DeleteFunc(fields, func(f Field) bool {
		if varies[f.Path] == 2 {
			c.noteVolatile(d, id, f.Path)
		}
		return varies[f.Path] == 2
	})
}

// resourceFields returns the differences of two resources.
func resourceFields(before, after map[string]any) []Field {
	fields := []Field{}
	walkResource("", before, after, shown, func(path string, before, after any, level secrecy) {
		fields = append(fields, newField(path, before, after, level))
	})
	return fields
}

// walkResource is like [fielddiff.Walk], but matches the items of a list by their names if they all have one.
func walkResource(path string, before, after any, level secrecy, visit func(path string, before, after any, level secrecy)) {
	if fielddiff.Equal(before, after) {
		return
	}
	old, isObject := before.(map[string]any)
	if now, ok := after.(map[string]any); ok && isObject {
		for _, key := range fielddiff.DifferingKeys(old, now) {
			walkResource(fielddiff.Join(path, key), old[key], now[key], max(level.below(old, key), level.below(now, key)), visit)
		}
		return
	}
	oldItems, isList := before.([]any)
	newItems, ok := after.([]any)
	oldNames, oldNamed := namesOf(oldItems)
	newNames, newNamed := namesOf(newItems)
	switch {
	case ok && isList && oldNamed != nil && newNamed != nil:
		kept := func(names []string, other map[string]any) []any {
			var both []any
			for _, name := range names {
				if other[name] != nil {
					both = append(both, name)
				}
			}
			return both
		}
		for _, name := range append(oldNames, slices.DeleteFunc(slices.Clone(newNames), func(name string) bool { return oldNamed[name] != nil })...) {
			walkResource(path+"["+name+"]", oldNamed[name], newNamed[name], level, visit)
		}
		// The order counts in such lists as initContainers and env.
		if oldOrder, newOrder := kept(oldNames, newNamed), kept(newNames, oldNamed); !slices.Equal(oldOrder, newOrder) {
			visit(path+"[*].name", oldOrder, newOrder, shown)
		}
	case ok && isList && len(oldItems) == len(newItems):
		for i := range oldItems {
			walkResource(fmt.Sprintf("%s[%d]", path, i), oldItems[i], newItems[i], max(level.ofItem(oldItems, i), level.ofItem(newItems, i)), visit)
		}
	default:
		visit(path, before, after, level)
	}
}

// namesOf returns nil unless each item has a name of its own.
func namesOf(items []any) (names []string, byName map[string]any) {
	byName = map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || byName[name] != nil {
			return nil, nil
		}
		names, byName[name] = append(names, name), item
	}
	return names, byName
}

// hashedName matches the name of a ConfigMap or Secret that Kustomize has generated.
var hashedName = regexp.MustCompile(`^(.+)-[245-9b-dfghkmt]{10}$`)

// linkNewHashes finds the generated ConfigMaps and Secrets that only get a new name.
func (c *comparison) linkNewHashes(d *deployment, resources []Resource) {
	stemOf := func(r *Resource) source.ID {
		if m := hashedName.FindStringSubmatch(r.Name); m != nil && r.Group == "" && (r.Kind == "ConfigMap" || r.Kind == "Secret") && !d.isDeleted {
			return source.ID{Kind: r.Kind, Namespace: r.Namespace, Name: m[1]}
		}
		return source.ID{}
	}
	removed := map[source.ID]*Resource{}
	for i := range resources {
		r, stem := &resources[i], stemOf(&resources[i])
		switch old := removed[stem]; {
		case stem.Name == "":
		case r.Action == Remove:
			removed[stem] = r
		case r.Action == Create && old != nil && old.cluster == r.cluster:
			old.ReplacedBy, r.Replaces = r.Name, old.Name
			_, before := byID(d.before.rendered().Result)
			_, after := byID(d.after.rendered().Result)
			r.Fields = slices.DeleteFunc(resourceFields(before[old.id()].Object, after[r.id()].Object), func(f Field) bool { return f.Path == "metadata.name" })
		}
	}
}

func (r *Resource) id() source.ID {
	return source.ID{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// A liveID tells a resource from those of all clusters.
type liveID struct {
	cluster string
	source.ID
}

// markMoves says which removed resources another Application, or the same one anew, will create.
func (c *comparison) markMoves() {
	creators := map[liveID]string{}
	for _, r := range c.report.Resources {
		if r.Action == Create {
			creators[liveID{r.cluster, r.id()}] = r.Application
		}
	}
	for i := range c.report.Resources {
		r := &c.report.Resources[i]
		switch creator := creators[liveID{r.cluster, r.id()}]; {
		case r.Action != Remove || creator == "":
		case creator == r.Application && r.Fate.goes():
			r.Reason += ", and then created anew"
		case r.Fate.goes():
			r.Reason = fmt.Sprintf("moves from %s to %s, and may be removed before it is adopted: %s", r.Application, creator, r.Reason)
		default:
			r.Reason = fmt.Sprintf("moves from %s to %s: %s", r.Application, creator, r.Reason)
		}
	}
}

// markEmptiedNamespaces lets no annotation and no missing finalizer save a resource whose Namespace goes.
func (c *comparison) markEmptiedNamespaces() {
	going := map[[2]string]Fate{}
	for i := range c.report.Resources {
		if r := &c.report.Resources[i]; r.Kind == "Namespace" && r.Group == "" && r.Fate.goes() {
			going[[2]string{r.cluster, r.Name}] = r.Fate
			r.Reason += ", with all that is in it"
		}
	}
	for i := range c.report.Resources {
		r := &c.report.Resources[i]
		if fate := going[[2]string{r.cluster, r.Namespace}]; fate != "" && r.Action == Remove && r.Fate != Deleted && r.Fate != fate {
			r.Fate, r.Reason = fate, "goes with its Namespace"
		}
	}
	for _, deleted := range c.onlyDeleted {
		change, namespace := &c.report.Changes[deleted.change], deleted.Application.Spec.Destination.Namespace
		if going[[2]string{deleted.Cluster(), namespace}] != "" && change.BlockedBy == "" && !change.DeletesWorkloads {
			change.DeletesWorkloads = true
			change.note("It would leave its workloads, but their Namespace is deleted.")
		}
	}
}
