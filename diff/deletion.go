package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// This file says what happens to a set or an Application that leaves its parent.

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// A removal is what happens to a set or an Application of the base. The zero removal
// leaves it in place.
type removal struct {
	fate      Fate
	blockedBy api.ApplicationsSync
	notes     []string
	// propagation is how Kubernetes deletes what it owns. It is empty if that is not known.
	propagation string
}

func (r removal) with(format string, args ...any) removal {
	r.notes = append(slices.Clip(r.notes), fmt.Sprintf(format, args...))
	return r
}

// removalOf needs that of the entry's parent.
func (c *comparison) removalOf(e *entry) removal {
	parent := e.parent
	if parent == nil || c.isHidden(e) {
		return removal{}
	}
	switch {
	case e.other == nil && (parent.Kind == inventory.KindRoot || e.IsInRoot && e.root().other == nil):
		return removal{fate: Deleted}.withOwnOptions(e)
	case parent.Kind == inventory.KindSet && parent.removal.fate.goes() && (parent.other == nil || parent.removal.fate == Deleted):
		return e.removalWithSet()
	case parent.Kind == inventory.KindApplication && parent.isDeleted():
		return e.removalWithApplication()
	case parent.Kind == inventory.KindRoot || !c.isDroppedByParent(e):
		return removal{}
	case parent.Kind == inventory.KindSet:
		return e.removalBySet()
	case parent.other != nil && parent.other.Application != nil:
		return e.removalByPrune()
	}
	return removal{}
}

// isDroppedByParent reports whether an entry's parent goes on working, and no longer gives it.
func (c *comparison) isDroppedByParent(e *entry) bool {
	parentWorks := e.parent.other != nil && !e.parent.other.isStalled() || c.isHidden(e.parent)
	return parentWorks && !e.isKeptByParent && (e.other == nil || !e.hasSameParent())
}

// isDeleted reports whether an Application of the base goes. One that only waits for its
// old parent to prune it is adopted by its new one before that, unless a set owns it.
func (e *entry) isDeleted() bool {
	return e.removal.fate == Deleted || e.removal.fate == Waits && (e.other == nil || e.IsGenerated() && !e.other.isLeftBehind)
}

// withOwnOptions leaves the deletion of a root standing, since it is not known whether
// Argo CD or something else applies it.
func (r removal) withOwnOptions(e *entry) removal {
	if option := optionIn(e.asResource().AnnotationItems(syncOptions), "Prune"); option == "false" || option == "confirm" {
		kind := "Application"
		if e.Kind == inventory.KindSet {
			kind = "set"
		}
		return r.with("The %s has the sync option Prune=%s, so a parent Application will not delete it unasked.", kind, option)
	}
	return r
}

// asResource returns as much of a set or an Application as the rules of fates look at.
func (e *entry) asResource() *source.Resource {
	r := &source.Resource{}
	r.SetAPIVersion(api.APIVersion)
	r.SetKind(string(e.Kind))
	r.SetNamespace(e.Namespace)
	r.SetName(e.Name)
	if e.Set != nil {
		r.SetAnnotations(e.Set.Annotations)
	} else if e.Application != nil {
		r.SetAnnotations(e.Application.Annotations)
	}
	return r
}

// removalByPrune is for what a parent Application no longer deploys.
func (e *entry) removalByPrune() removal {
	d := &deployment{before: e.parent, after: e.parent.other, applied: e.parent.other.Application}
	s := d.pruneOf()
	s.findConfirmations(e.asResource())
	fate, reason := s.fateOf(e.asResource())
	r := removal{fate: fate, propagation: cmp.Or(applicationOption(d.applied, "PrunePropagationPolicy"), "foreground")}
	if e.other != nil {
		return r.with("It moves from %s to %s, and may be pruned before it is adopted. To rule that out, first merge the sync option Prune=false on it.",
			e.parent, e.other.parent)
	}
	return r.with("%s is no longer deployed by %s: %s.", e.subject(), e.parent, reason)
}

// removalWithApplication is for what a deleted Application has deployed.
func (e *entry) removalWithApplication() removal {
	fate, _ := (&deployment{before: e.parent}).cascadeOf().fateOf(e.asResource())
	r := removal{fate: fate, propagation: "foreground"}
	if slices.Contains(e.parent.Application.Finalizers, resourcesFinalizer+"/background") {
		r.propagation = "background"
	}
	return r.with("%s goes with its parent, %s.", e.subject(), e.parent)
}

// subject starts a note on the Applications that a removal concerns.
func (e *entry) subject() string {
	if e.Kind == inventory.KindSet {
		return "The set"
	}
	return "It"
}

// removalBySet is for a set that stays. The controller has the head's policy by then. The
// base's counts where the head cannot be read, or renders its policy from a row that it
// no longer has.
func (e *entry) removalBySet() removal {
	policy, r := e.policy(), removal{fate: Deleted}
	if head := e.parent.other; head != nil && head.Set != nil {
		if written, isFixed := head.setPolicy(); isFixed {
			policy = written
		}
	}
	if forbidsDelete(policy) {
		return removal{blockedBy: policy}
	}
	if e.other != nil {
		r = r.with("Set %s deletes what it no longer generates, before the new owner can create it.", e.parent.Name)
	}
	return r
}

// removalWithSet is for a set that goes. Kubernetes then deletes what it owns, whatever the
// policy. Only a finalizer on the set gives the controller time to release the Applications
// first, and only if the set is deleted in the background.
func (e *entry) removalWithSet() removal {
	set, policy, theSet := e.parent, e.policy(), "The set"
	if e.other != nil {
		theSet = "Set " + set.Name
	}
	r := removal{fate: set.removal.fate, notes: set.removal.notes}
	hasFinalizer := slices.Contains(set.Set.Finalizers, resourcesFinalizer)
	switch propagation := set.removal.propagation; {
	case propagation == "orphan":
		return removal{}
	case !forbidsDelete(policy):
		return r.with("%s is removed, and Kubernetes deletes its Applications with it.", theSet)
	case hasFinalizer && propagation == "foreground":
		return r.with("Its parent deletes it in the foreground, so Kubernetes may delete its Applications before applicationsSync: %s can release them. "+
			"First merge the sync option PrunePropagationPolicy=background on the parent.", policy)
	case hasFinalizer:
		return removal{blockedBy: policy}.with("%s is removed. Its finalizer and policy release its Applications, provided that it is deleted "+
			"in the background. Argo CD prunes in the foreground unless PrunePropagationPolicy says otherwise.", theSet)
	}
	return r.with("%s is removed, and Kubernetes deletes its Applications with it. applicationsSync: %s "+
		"prevents that only if the set itself has the finalizer %s.", theSet, policy, resourcesFinalizer)
}

// remove fills in what the removal of an Application of the base means for its workloads.
func (c *Change) remove(e *entry) {
	c.BlockedBy, c.Notes = e.removal.blockedBy, slices.Clone(e.removal.notes)
	if c.BlockedBy != "" || !slices.ContainsFunc(e.Application.Finalizers, isCascading) {
		return
	}
	if inheritedOption(e.Application, e.Installation, "Delete") == "false" {
		c.note("The sync option Delete=false keeps the workloads, in spite of the finalizer.")
		return
	}
	c.DeletesWorkloads = true
	if applicationOption(e.Application, "Delete") == "false" {
		c.note("Before %s, Argo CD reads the sync option Delete=false only on a resource.", optionsOnApplications)
	}
	if e.losesCluster() {
		c.note("Its cluster is removed too. If Argo CD learns of that first, it can no longer reach the workloads, and leaves them.")
	}
	if set := e.parent; e.IsGenerated() && set.other != nil && preservesResources(set.other) && !preservesResources(set) {
		c.note("preserveResourcesOnDeletion comes too late, since a removed Application keeps its finalizer. Merge that setting first.")
	}
}

// losesCluster reports whether the head no longer has the cluster of an Application of the base.
func (e *entry) losesCluster() bool {
	cluster := e.Installation.ClusterOf(e.Application.Spec.Destination)
	if cluster == "" || e.parent.other == nil {
		return false
	}
	head := e.parent.other.Installation
	_, err := head.KnownClusters()
	return err == nil && e.Installation.HasCluster(cluster) && !head.HasCluster(cluster)
}

// isCascading reports whether a finalizer has Argo CD delete the workloads.
func isCascading(finalizer string) bool {
	kind, ok := strings.CutPrefix(finalizer, resourcesFinalizer)
	return ok && (kind == "" || kind == "/foreground" || kind == "/background")
}

func preservesResources(set *entry) bool {
	return set.Set != nil && set.Set.Spec.SyncPolicy != nil && isTrue(set.Set.Spec.SyncPolicy.PreserveResourcesOnDeletion)
}

func isTrue(setting *bool) bool { return setting != nil && *setting }

func forbidsDelete(policy api.ApplicationsSync) bool {
	return policy == api.CreateOnly || policy == api.CreateUpdate
}

func forbidsUpdate(policy api.ApplicationsSync) bool {
	return policy == api.CreateOnly || policy == api.CreateDelete
}

// policy is the one that counts for a generated Application.
func (e *entry) policy() api.ApplicationsSync {
	return cmp.Or(e.Installation.ControllerPolicy, e.SyncPolicy.ApplicationsSync)
}

// setPolicy returns the one that counts for a set, and false if it is an expression
// that each row has its own value for.
func (e *entry) setPolicy() (_ api.ApplicationsSync, isFixed bool) {
	spec := &e.Set.Spec
	switch {
	case e.Installation.ControllerPolicy != "":
		return e.Installation.ControllerPolicy, true
	case spec.SyncPolicy == nil:
		_, isExpression := spec.Extra["syncPolicy"].(string)
		return "", !isExpression
	}
	return spec.SyncPolicy.ApplicationsSync, !strings.Contains(string(spec.SyncPolicy.ApplicationsSync), "{{")
}
