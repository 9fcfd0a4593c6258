package diff

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/update"
)

// A comparison is the state of comparing two inventories.
type comparison struct {
	base, head                           []*entry
	baseInstallations, headInstallations []string
	report                               Report

	// unreadable has the files that may hold more than their side's entries.
	unreadable map[unreadableFile]bool

	rules map[*inventory.Set]*update.Rules
	// follow is the head's [inventory.Inventory.Follow].
	follow   func(context.Context, *inventory.Node) *inventory.Node
	repoPath func(string) string
	// inHead has the place of each set and Application of the head, once something is left behind.
	inHead map[pairKey]bool
	// headApplications are by name.
	headApplications map[string][]*entry
	isListed         map[listing][]Change
	// These are the Applications that only one side has.
	onlyDeleted, onlyCreated []candidate
	// deployments are those of the Applications whose resources may differ.
	deployments []*deployment
	// secrets are the values of Secrets that change.
	secrets []string
	// opaque holds globs for the Applications that are never expected to render.
	opaque []string
	// hidingApplications are the untouched gaps that hide Applications whose inputs cannot be told.
	hidingApplications []*entry
	// explains has the nodes whose errors say why something is unknown.
	explains map[*inventory.Node]bool
	volatile *diag.Diagnostic
}

// A listing is what makes two changes the same.
type listing struct {
	action                        Action
	installation, namespace, name string
}

func newComparison(base, head *inventory.Inventory, repoPath func(string) string) *comparison {
	c := &comparison{
		base: entriesOf(base.All(), false, repoPath), head: entriesOf(head.All(), true, repoPath), follow: head.Follow, repoPath: repoPath,
		baseInstallations: base.Installations, headInstallations: head.Installations,
		explains: map[*inventory.Node]bool{}, unreadable: map[unreadableFile]bool{},
		rules: map[*inventory.Set]*update.Rules{}, headApplications: map[string][]*entry{}, isListed: map[listing][]Change{},
	}
	c.pair(c.base, c.head)
	for _, e := range slices.Concat(c.base, c.head) {
		switch {
		case e.Root != nil && e.Root.HidesAll:
			c.unreadable[unreadableFile{everyFile, e.isHead}] = true
		case e.Gap != nil && e.Name == "" && !e.Gap.IsPartial && e.isTouched():
			c.unreadable[unreadableFile{e.file, e.isHead}] = true
		case e.isHead && e.Application != nil && e.Repeats == nil:
			c.headApplications[e.Name] = append(c.headApplications[e.Name], e)
		}
	}
	return c
}

// compareApplications lists what happens to each Application.
func (c *comparison) compareApplications(ctx context.Context) error {
	for _, before := range c.base {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		before.removal = c.removalOf(before)
		switch after := before.other; {
		case before.Set != nil && after != nil && after.Set != nil:
			c.comparePolicies(before, after)
		case before.Application == nil || after != nil && after.Application == nil:
		case after == nil:
			c.listDeletion(before)
		default:
			if err := c.compareKept(ctx, before, after); err != nil {
				return fmt.Errorf("compare Application %q: %w", after.Name, err)
			}
		}
		if c.staysInArgoCD(before) {
			c.followLeftBehind(ctx, before)
		}
	}
	for _, after := range c.head {
		if after.Application != nil && after.other == nil && !c.isHidden(after) && !c.repeatsKept(after) {
			change := newChange(Create, after)
			c.noteNamesake(&change, after)
			if c.list(change) {
				c.onlyCreated = append(c.onlyCreated, candidate{after, len(c.report.Changes) - 1})
			}
			c.deployments = append(c.deployments, &deployment{after: after})
		}
	}
	c.markRenames()
	return context.Cause(ctx)
}

// repeatsKept reports whether an entry of the head is a further copy of an Application that the base
// has, as when a root starts to deploy itself.
func (c *comparison) repeatsKept(e *entry) bool {
	return e.Repeats != nil && slices.ContainsFunc(c.headApplications[e.Name], func(first *entry) bool { return first.Node == e.Repeats && first.other != nil })
}

// list adds a change to the report, and reports whether it is new. An Application that
// deploys itself is in the tree twice.
func (c *comparison) list(change Change) bool {
	key := listing{change.Action, change.Installation, change.Namespace, change.Name}
	if change.Set == "" && slices.ContainsFunc(c.isListed[key], func(known Change) bool { return reflect.DeepEqual(known.Fields, change.Fields) }) {
		return false
	}
	c.report.Changes = append(c.report.Changes, change)
	if change.Set == "" {
		c.isListed[key] = append(c.isListed[key], change)
	}
	return true
}

func (c *comparison) listDeletion(before *entry) {
	if !before.removal.fate.goes() && before.removal.blockedBy == "" {
		return // It lies in a gap, or is left behind by its parent.
	}
	change := newChange(Delete, before)
	change.remove(before)
	c.noteNamesake(&change, before)
	if c.list(change) {
		c.onlyDeleted = append(c.onlyDeleted, candidate{before, len(c.report.Changes) - 1})
	}
	if change.BlockedBy == "" {
		c.deployments = append(c.deployments, &deployment{before: before, isDeleted: true})
	}
}

// noteNamesake adds a note if the head has another Application of e's name. One
// Argo CD holds only one of them, so the repository serves several or they clash.
func (c *comparison) noteNamesake(change *Change, e *entry) {
	for _, other := range c.headApplications[e.Name] {
		if other != e && e.Repeats == nil && other.Installation.Name == e.Installation.Name && other.Namespace == e.Namespace {
			change.note("An Application of the same name is in %s. If one Argo CD gets both, they overwrite each other.", place(other.setName(), other.file, ""))
			return
		}
	}
}

// compareKept reports on an Application that both sides have.
func (c *comparison) compareKept(ctx context.Context, before, after *entry) error {
	change, d := newChange(Update, after), &deployment{before: before, after: after}
	keepsOwner := before.isKeptByParent && before.IsGenerated() && after.IsGenerated() && before.parent.Name != after.parent.Name
	switch r := before.removal; {
	case before.isDeleted():
		change.Action = Recreate
		change.remove(before)
		d.isDeleted = change.DeletesWorkloads
	case r.blockedBy != "" && before.parent.other != nil && after.IsGenerated():
		change.Action, change.BlockedBy = Recreate, r.blockedBy
		change.note("Set %s stays the owner, so the new set will fail to take over.", before.parent.Name)
	case r.blockedBy != "" && before.parent.other != nil:
		change.note("Set %s stays the owner, but applicationsSync: %s keeps it from deleting.", before.parent.Name, r.blockedBy)
	case r.blockedBy != "":
		change.Notes = r.notes
	case keepsOwner:
		change.note("Set %s stays in Argo CD as the owner, so the new set will fail to take over.", before.parent.Name)
	case after.IsGenerated() && !before.IsGenerated():
		change.note("The set adopts what was a plain Application.")
		if before.parent.Kind == inventory.KindRoot && slices.ContainsFunc(before.Application.Finalizers, isCascading) {
			change.note("If whatever applies the old manifest prunes it before that, the workloads are deleted. " +
				"To rule this out, first merge the sync option Prune=false on the Application.")
		}
	case after.IsGenerated() && forbidsUpdate(after.policy()):
		change.BlockedBy = after.policy()
	}
	changesOwner := change.Action == Recreate || len(change.Notes) > 0

	var err error
	if d.applied, err = c.update(ctx, &change, before, after); err != nil {
		return err
	}
	if change.BlockedBy != "" || keepsOwner {
		d.applied = before.Application
	}
	if len(change.Fields) > 0 || changesOwner {
		c.list(change)
	}
	if !d.isDeleted && !prunesUnasked(before.Application, before.Installation) && prunesUnasked(d.applied, after.Installation) {
		c.addUnknown(after, Unknown{Side: "both", Reason: "pruning is turned on, which deletes whatever earlier commits have left in the cluster",
			Cure: "look in Argo CD for resources that require pruning"})
	}
	if d.mayKeepCluster() {
		c.addUnknown(after, Unknown{Side: "both", Reason: "one side names its cluster and the other gives an address; if they are the same cluster, what is removed is pruned",
			Cure: "give the clusters with --clusters, or in the project file"})
	}
	if d.mayDiffer() {
		c.deployments = append(c.deployments, d)
	}
	return nil
}

// comparePolicies looks for a policy that is lifted. What it has held back is in no revision.
func (c *comparison) comparePolicies(before, after *entry) {
	old, wasFixed := before.setPolicy()
	now, isFixed := after.setPolicy()
	if !wasFixed && len(before.Children) > 0 && isFixed {
		for _, child := range before.Children {
			if forbidsDelete(child.SyncPolicy.ApplicationsSync) {
				old = child.SyncPolicy.ApplicationsSync
			}
		}
	}
	switch {
	case forbidsDelete(old) && !forbidsDelete(now):
		c.addUnknown(after, Unknown{Side: "both", Reason: fmt.Sprintf("applicationsSync: %s is lifted, which deletes the Applications that it has kept", old),
			Cure: "compare the set's Applications in Argo CD with what 'appset render' gives"})
	case isFixed && forbidsUpdate(old) && !forbidsUpdate(now):
		c.report.Notes = append(c.report.Notes, fmt.Sprintf(
			"Set %s no longer has applicationsSync: %s. Earlier changes that this blocked will now happen, and are not listed.", after.Name, old))
	}
}

func newChange(action Action, e *entry) Change {
	change := Change{
		Action: action, Name: e.Name, Namespace: e.Namespace, Installation: e.Installation.Name,
		Set: e.setName(), File: e.file, Fields: []Field{},
	}
	if e.IsGenerated() && e.parent.other != nil && action == Delete {
		change.File = e.parent.other.file // The set may have moved.
	}
	return change
}

func (c *Change) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// destinationOf gives the spellings of one cluster one form.
func destinationOf(app *api.Application, in *inventory.Installation) [2]string {
	return [2]string{in.ClusterOf(app.Spec.Destination), app.Spec.Destination.Namespace}
}
