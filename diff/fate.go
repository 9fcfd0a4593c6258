package diff

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// The releases of Argo CD that brought each rule.
const (
	deleteFalse           = "2.7" // and helm.sh/resource-policy
	confirmations         = "2.14"
	automatedEnabled      = "3.1"
	optionsOnApplications = "3.4" // Prune= and Delete= in an Application's syncOptions
)

// A sweep is one prune or one deletion of an Application, which removes resources.
type sweep struct {
	// isCascade is true for a deletion.
	isCascade bool
	*inventory.Installation
	// app is the head's for a prune, and the base's for a deletion.
	app *api.Application

	changesCluster, changesOnlyNamespace, leavesOnlyHooks bool
	losesCluster, applicationWaits                        bool
	// staysInSync is true if nothing differs but resources that the comparison ignores.
	staysInSync bool
	// firstToAsk is the first resource that asks for a confirmation. All that go in its step or later wait too.
	firstToAsk *source.Resource
}

// A rule gives a resource its fate, if it applies.
type rule struct {
	applies func(s *sweep, r *source.Resource) bool
	fate    Fate
	reason  string
}

// In each table the first rule that applies decides.
var (
	pruneRules = slices.Concat(unmanagedRules, []rule{
		{func(s *sweep, _ *source.Resource) bool { return s.changesCluster }, Stays, "left in the old cluster"},
		{func(_ *sweep, r *source.Resource) bool { return r.IsHook() }, Stays, "a hook is never pruned"},
		// Clearing the namespace that a CRD was written with makes Argo CD track it.
		{func(_ *sweep, r *source.Resource) bool { return isCRD(r) && r.WrittenNamespace == "" }, Stays, "Argo CD does not prune CRDs"},
		{func(s *sweep, r *source.Resource) bool { return s.option(r, "Prune") == "false" }, Stays, "it has the sync option Prune=false"},
		{func(s *sweep, _ *source.Resource) bool { return !prunesAutomatically(s.app, s.Installation) }, Waits, "waits for a sync with pruning"},
		{(*sweep).awaitsConfirmation, Waits, "waits until someone confirms the prune"},
		{func(s *sweep, _ *source.Resource) bool {
			return s.leavesOnlyHooks && !isTrue(s.app.Spec.SyncPolicy.Automated.AllowEmpty)
		}, Waits, "waits for a manual sync, since nothing would be left"},
		{func(s *sweep, _ *source.Resource) bool {
			return s.changesOnlyNamespace && !isTrue(s.app.Spec.SyncPolicy.Automated.SelfHeal)
		}, Waits, "waits for the next sync, which a new namespace alone does not start"},
		{func(s *sweep, _ *source.Resource) bool { return s.staysInSync }, Waits, "waits for the next sync, since it has IgnoreExtraneous"},
		{always, Deleted, "pruned at the next automatic sync"},
	})

	cascadeRules = slices.Concat(unmanagedRules, []rule{
		{func(s *sweep, _ *source.Resource) bool { return !slices.ContainsFunc(s.app.Finalizers, isCascading) }, Stays, "its Application has no finalizer"},
		{func(s *sweep, _ *source.Resource) bool { return s.losesCluster }, Stays, "its cluster is removed from Argo CD"},
		{func(_ *sweep, r *source.Resource) bool { return isCRD(r) }, Stays, "Argo CD does not delete CRDs"},
		{func(s *sweep, r *source.Resource) bool {
			return s.IsAtLeast(deleteFalse) && s.option(r, "Delete") == "false"
		}, Stays, "it has the sync option Delete=false"},
		{func(s *sweep, r *source.Resource) bool {
			return s.IsAtLeast(deleteFalse) && slices.Contains(r.AnnotationItems("helm.sh/resource-policy"), "keep")
		}, Stays, "it has helm.sh/resource-policy: keep"},
		{func(s *sweep, _ *source.Resource) bool { return s.applicationWaits }, Waits, "goes with its Application, which waits to be pruned"},
		{(*sweep).awaitsConfirmation, Waits, "waits until someone confirms the deletion"},
		{always, Deleted, "deleted with its Application"},
	})

	unmanagedRules = []rule{
		{func(_ *sweep, r *source.Resource) bool { return r.IsNeverApplied() }, Stays, "Argo CD never applies it"},
		{func(_ *sweep, r *source.Resource) bool { return len(r.GetOwnerReferences()) > 0 }, Stays, "it has an owner"},
	}
)

func always(*sweep, *source.Resource) bool { return true }

func (s *sweep) fateOf(r *source.Resource) (Fate, string) {
	rules := pruneRules
	if s.isCascade {
		rules = cascadeRules
	}
	first := rules[slices.IndexFunc(rules, func(rule rule) bool { return rule.applies(s, r) })]
	return first.fate, first.reason
}

// findConfirmations looks among the removed resources for those that ask for a
// confirmation. One that stays asks in vain.
func (s *sweep) findConfirmations(removed ...*source.Resource) {
	for _, r := range removed {
		if fate, _ := s.fateOf(r); fate != Stays && s.asksForConfirmation(r) && !s.awaitsConfirmation(r) {
			s.firstToAsk = r
		}
	}
}

func (s *sweep) asksForConfirmation(r *source.Resource) bool {
	if !s.isCascade {
		return s.IsAtLeast(confirmations) && s.option(r, "Prune") == "confirm"
	}
	return s.IsAtLeast(confirmations) && s.option(r, "Delete") == "confirm" || s.IsAtLeast(optionsOnApplications) && s.option(r, "Prune") == "confirm"
}

func (s *sweep) awaitsConfirmation(r *source.Resource) bool {
	return s.firstToAsk != nil && s.stepOf(r) >= s.stepOf(s.firstToAsk)
}

// stepOf orders the removals. A prune goes through the sync waves backwards, and a
// deletion asks for its confirmation before it removes anything.
func (s *sweep) stepOf(r *source.Resource) int {
	const pruneLast = "PruneLast=true"
	switch {
	case s.isCascade:
		return 0
	case slices.Contains(r.AnnotationItems(syncOptions), pruneLast) || slices.Contains(applicationOptions(s.app), pruneLast):
		return math.MaxInt
	}
	for _, key := range []string{"argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"} {
		if wave, err := strconv.Atoi(r.GetAnnotations()[key]); err == nil {
			return -wave
		}
	}
	return 0
}

const syncOptions = "argocd.argoproj.io/sync-options"

// option returns the value of a resource's sync option, or else of its Application's.
// The resource's own counts even if it is empty.
func (s *sweep) option(r *source.Resource, name string) string {
	inherited := name + "=" + inheritedOption(s.app, s.Installation, name)
	return optionIn(append(r.AnnotationItems(syncOptions), inherited), name)
}

// inheritedOption returns an Application's Prune or Delete option, if its resources get that.
func inheritedOption(app *api.Application, in *inventory.Installation, name string) string {
	if !in.IsAtLeast(optionsOnApplications) {
		return ""
	}
	return applicationOption(app, name)
}

func applicationOptions(app *api.Application) []string {
	return cmp.Or(app.Spec.SyncPolicy, &api.SyncPolicy{}).SyncOptions
}

func applicationOption(app *api.Application, name string) string {
	return optionIn(applicationOptions(app), name)
}

func optionIn(options []string, name string) string {
	for _, option := range options {
		if value, found := strings.CutPrefix(option, name+"="); found {
			return value
		}
	}
	return ""
}

// keepsInSync reports whether an Application is in sync though it no longer has a resource.
func keepsInSync(r *source.Resource) bool {
	return r.IsHook() || slices.Contains(r.AnnotationItems("argocd.argoproj.io/compare-options"), "IgnoreExtraneous")
}

func prunesAutomatically(app *api.Application, in *inventory.Installation) bool {
	automated := cmp.Or(app.Spec.SyncPolicy, &api.SyncPolicy{}).Automated
	return automated != nil && isTrue(automated.Prune) && (automated.Enabled == nil || *automated.Enabled || !in.IsAtLeast(automatedEnabled))
}

// prunesUnasked is like prunesAutomatically, and false if the Application's own option holds pruning back.
func prunesUnasked(app *api.Application, in *inventory.Installation) bool {
	option := inheritedOption(app, in, "Prune")
	return prunesAutomatically(app, in) && option != "false" && option != "confirm"
}

func isCRD(r *source.Resource) bool { return r.GetKind() == "CustomResourceDefinition" }

// workloadKinds are those of Kubernetes' own that run pods, hold data or hold others.
var workloadKinds = []string{
	"Pod", "ReplicationController", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob",
	"PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition",
}

// isWorkload takes any custom kind for one. What a set or an Application takes with it is known, and counts for itself.
func isWorkload(group, kind string) bool {
	if !source.IsBuiltIn(group) {
		return !isParentKind(group, kind)
	}
	return slices.Contains(workloadKinds, kind)
}

func isParentKind(group, kind string) bool {
	return group == "argoproj.io" && (kind == api.ApplicationKind || kind == api.ApplicationSetKind)
}
