package diff

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
)

// Report is the outcome of a comparison.
type Report struct {
	// Changes has the deletions first, then the updates and the creations.
	Changes []Change `json:"changes"`
	// Resources has what happens to the resources of the Applications, in the same order.
	// Only [Revisions] has the files to tell.
	Resources []Resource `json:"resources"`
	// Unknown lists what could not be compared, and may differ. Anything may happen to it.
	Unknown []Unknown `json:"unknown"`
	// Opaque lists the Applications that would be unknown, had the team not accepted that.
	Opaque []Unknown `json:"opaque,omitempty"`
	// Diagnostics holds the messages that the change adds, and the errors behind what is
	// unknown. Those of the base are warnings.
	Diagnostics []*diag.Diagnostic `json:"diagnostics"`
	// OldMessages counts the head's other messages, which the base has too.
	OldMessages int `json:"oldMessages,omitempty"`
	// Ignored lists the differences that the controller will not apply, because
	// of ignoreApplicationDifferences or preservedFields.
	Ignored []Change `json:"ignored,omitempty"`
	// Notes holds remarks that concern no one Application.
	Notes []string `json:"notes,omitempty"`
	// Invented is true if the report rests on sample clusters or rows.
	Invented bool `json:"invented,omitempty"`
	// PassedOver counts the sets, overlays and files that cannot be read, and NotRendered
	// the Applications that cannot be rendered, whose inputs the change does not touch.
	PassedOver  int `json:"passedOver,omitempty"`
	NotRendered int `json:"notRendered,omitempty"`
	// ReadsCommit is true if something deployed has the ID of the commit in it. That
	// changes with every commit, and is not listed.
	ReadsCommit bool `json:"readsCommit,omitempty"`
	// Compared is set by [Revisions].
	Compared Compared `json:"compared,omitzero"`
}

// Compared names the two commits of a comparison.
type Compared struct {
	Base   string `json:"base"`
	Head   string `json:"head,omitempty"`   // empty for the work tree
	Branch string `json:"branch,omitempty"` // the default branch, if Base is the merge base with it
}

// Action is what happens to an Application or a resource.
type Action string

// The actions.
const (
	Create   Action = "create"
	Update   Action = "update"
	Delete   Action = "delete"
	Recreate Action = "recreate" // deleted with its old owner, and created by its new one
	Remove   Action = "remove"   // A resource leaves the manifests, and has a [Fate].
)

func (a Action) deletes() bool { return a == Delete || a == Recreate }

// Change is what happens to one Application.
type Change struct {
	Action       Action `json:"action"`
	Name         string `json:"name"`
	Namespace    string `json:"namespace"`
	Installation string `json:"installation,omitempty"`
	// Set and File say where the Application is written: in the head, if it is
	// there. Set is empty for a plain Application.
	Set  string `json:"set,omitempty"`
	File string `json:"file"`
	// BlockedBy is the policy that keeps the change from happening.
	BlockedBy api.ApplicationsSync `json:"blockedBy,omitempty"`
	// DeletesWorkloads is true if what the Application deployed is deleted too.
	DeletesWorkloads bool `json:"deletesWorkloads"`
	// Fields lists what differs in an update or a recreation, by path.
	Fields []Field `json:"fields"`
	// DestinationChanged is true if it will deploy to another cluster or namespace.
	DestinationChanged bool `json:"destinationChanged,omitempty"`
	// RenamedTo and RenamedFrom link a deletion and a creation that look like a rename.
	RenamedTo   string `json:"renamedTo,omitempty"`
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Notes explains the change in sentences, whose wording is not stable.
	Notes []string `json:"notes,omitempty"`
}

// Resource is what happens to one resource of an Application.
type Resource struct {
	Action      Action `json:"action"` // create, update or remove
	Application string `json:"application"`
	Group       string `json:"group"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	// Fate and Reason are set for one that is removed. The wording of a reason is not stable.
	Fate   Fate   `json:"fate,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Fields lists what differs in an update, or from the resource that this one Replaces.
	Fields []Field `json:"fields"`
	// Replaces and ReplacedBy link the names of a generated ConfigMap or Secret that only gets a new hash.
	Replaces   string `json:"replaces,omitempty"`
	ReplacedBy string `json:"replacedBy,omitempty"`
	// These say where the Application is written, as in a [Change].
	Installation string `json:"installation,omitempty"`
	Set          string `json:"set,omitempty"`
	File         string `json:"file,omitempty"`

	cluster string
}

// Fate is what happens to a resource that leaves the plan.
type Fate string

// The fates.
const (
	Deleted Fate = "deleted" // An automatic prune, or the deletion of its Application, removes it.
	Waits   Fate = "waits"   // It goes at the next sync with pruning, or once someone confirms.
	Stays   Fate = "stays"   // It is left in the cluster.
)

func (f Fate) goes() bool { return f == Deleted || f == Waits }

// Field is a value that differs. Before or After is nil where the field is absent, and
// a [Hidden] where it has a credential or a Secret's value.
type Field struct {
	Path   string `json:"path"` // such as spec.sources[0].path or metadata.labels["example.com/team"]
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// Unknown is a set or an Application that could not be compared or, with neither, a file or folder.
type Unknown struct {
	Set          string `json:"set,omitempty"`
	Application  string `json:"application,omitempty"`
	File         string `json:"file"`
	Installation string `json:"installation,omitempty"`
	Side         string `json:"side"` // where it failed: "base", "head" or "both"
	// Reason says why in words that are not stable, and Cure what would mend it.
	Reason string `json:"reason,omitempty"`
	Cure   string `json:"cure,omitempty"`
	// OnlyCreates is true if nothing can be removed, as by a new Application.
	OnlyCreates bool `json:"onlyCreates,omitempty"`
}

// Condition is something that a report can hold, and a merge can be refused for.
type Condition string

// The conditions. A blocked change meets none of them. What is unknown meets them all,
// but what can remove nothing meets only the first and the last.
const (
	// AnyChange is met by any change to an Application or a resource.
	AnyChange Condition = "change"
	// AnyDeletion is met by an Application that is deleted or recreated, and by a
	// resource that is deleted or waits to be.
	AnyDeletion Condition = "delete"
	// WorkloadDeletion is met by such an Application if it takes its workloads, and by such a
	// resource if it runs pods, holds data, is a Namespace or is of a custom kind.
	WorkloadDeletion Condition = "workloads"
	// AnyUnknown is met by anything that could not be compared.
	AnyUnknown Condition = "unknown"
)

// Meets reports whether the condition holds.
func (r *Report) Meets(condition Condition) bool {
	n := r.count()
	mayRemove := slices.ContainsFunc(r.Unknown, func(u Unknown) bool { return !u.OnlyCreates })
	switch condition {
	case AnyChange:
		return len(r.Changes) > n.blocked || len(r.Resources)+len(r.Unknown) > 0
	case AnyDeletion:
		return mayRemove || n.actions[Delete]+n.actions[Recreate] > 0 || slices.ContainsFunc(r.Resources, Resource.isLost)
	case WorkloadDeletion:
		return mayRemove || n.workloads[Delete]+n.workloads[Recreate] > 0 ||
			slices.ContainsFunc(r.Resources, func(r Resource) bool { return r.isLost() && isWorkload(r.Group, r.Kind) })
	case AnyUnknown:
		return len(r.Unknown) > 0
	}
	return false
}

func (r Resource) isLost() bool { return r.Fate.goes() && r.ReplacedBy == "" }

// Failed reports whether the change brings errors, or the clone lacks a part of a side.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Diagnostics, func(d *diag.Diagnostic) bool { return d.Severity == diag.Error })
}

type counts struct {
	actions   map[Action]int // without the blocked changes
	workloads map[Action]int
	blocked   int
}

func (r *Report) count() counts {
	n := counts{actions: map[Action]int{}, workloads: map[Action]int{}}
	for i := range r.Changes {
		change := &r.Changes[i]
		if change.BlockedBy != "" {
			n.blocked++
			continue
		}
		n.actions[change.Action]++
		if change.DeletesWorkloads {
			n.workloads[change.Action]++
		}
	}
	return n
}

// actionOrder is the order in which a report lists and counts actions.
var actionOrder = []Action{Delete, Recreate, Update, Create}

// rank puts what is most harmful first.
func (c *Change) rank() int {
	action := slices.Index(actionOrder, c.Action)
	switch {
	case c.DeletesWorkloads:
		return action - len(actionOrder)
	case c.BlockedBy != "":
		return action + len(actionOrder)
	}
	return action
}

func (r *Report) sort() {
	for _, changes := range [][]Change{r.Changes, r.Ignored} {
		slices.SortFunc(changes, func(a, b Change) int {
			return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Installation, b.Installation), cmp.Compare(a.Set, b.Set),
				cmp.Compare(a.File, b.File), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
	}
	for _, unknown := range []*[]Unknown{&r.Unknown, &r.Opaque} {
		slices.SortFunc(*unknown, func(a, b Unknown) int {
			return cmp.Or(cmp.Compare(a.Installation, b.Installation), cmp.Compare(a.File, b.File), cmp.Compare(a.Set, b.Set),
				cmp.Compare(a.Application, b.Application), cmp.Compare(a.Reason, b.Reason))
		})
		*unknown = slices.Compact(*unknown)
	}
	rank := func(r Resource) int {
		return slices.Index([]string{string(Deleted), string(Waits), string(Stays), string(Update), string(Create)}, cmp.Or(string(r.Fate), string(r.Action)))
	}
	slices.SortStableFunc(r.Resources, func(a, b Resource) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Installation, b.Installation), cmp.Compare(a.Application, b.Application),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	// An Application that deploys itself is in the tree twice.
	r.Resources = slices.CompactFunc(r.Resources, func(a, b Resource) bool {
		a.File, a.Set, a.Reason = b.File, b.Set, b.Reason
		return reflect.DeepEqual(a, b)
	})
	slices.Sort(r.Notes)
	r.Notes = slices.Compact(r.Notes)
}
