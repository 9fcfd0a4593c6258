package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diff"
	"github.com/appset/appset/project"
)

// Argo CD exports none of the functions that decide these rules, so each test names
// them. They are in controller/appcontroller.go of release 3.6, unless it says otherwise.

// A fateCase is a change, and the fates of the resources that it removes, as NAME:FATE in order of name.
type fateCase struct {
	base, head files
	config     project.Config
	want       string
}

// on gives the case another release of Argo CD than the newest.
func (c fateCase) on(release string) fateCase {
	c.config.Target = release
	return c
}

func (c fateCase) under(controllerPolicy api.ApplicationsSync) fateCase {
	c.config.ControllerPolicy = controllerPolicy
	return c
}

func (c fateCase) gives(fates string) fateCase {
	c.want = fates
	return c
}

func runFateCases(t *testing.T, cases map[string]fateCase) {
	for reason, test := range cases {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRepository(t, test.base)
			r.write(test.head)
			report := r.diff(test.config, "HEAD", "")
			var fates []string
			for _, resource := range report.Resources {
				if resource.Action == diff.Remove {
					fates = append(fates, resource.Name+":"+string(resource.Fate))
				}
			}
			slices.Sort(fates)
			if got := strings.Join(fates, " "); got != test.want || len(report.Unknown) > 0 || report.Failed() {
				t.Errorf("\n got %s\nwant %s\n%v %v", got, test.want, report.Unknown, report.Diagnostics)
			}
		})
	}
}

func documentOf(apiVersion, kind, name string, annotations ...string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\n", apiVersion, kind, name, strings.Join(annotations, ", "))
}

func volumeClaim(name string, annotations ...string) string {
	return documentOf("v1", "PersistentVolumeClaim", name, annotations...)
}

func definition(name string, annotations ...string) string {
	return documentOf("apiextensions.k8s.io/v1", "CustomResourceDefinition", name, annotations...)
}

func withOptions(options string) string { return "argocd.argoproj.io/sync-options: '" + options + "'" }
func asHook(types string) string        { return "argocd.argoproj.io/hook: '" + types + "'" }

const (
	keptByHelm = "helm.sh/resource-policy: keep"
	cascades   = "finalizers: [" + finalizer + "]"
	prunes     = "automated: {prune: true}"
)

// folderApplication deploys the folder of its name. The arguments are the insides of those fields.
func folderApplication(name, metadata, syncPolicy string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]s, namespace: argocd, %[2]s}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source: {repoURL: %[3]s, path: %[1]s}
  syncPolicy: {%[4]s}
`, name, metadata, shopURL, syncPolicy)
}

// deleting removes an Application that has these resources.
func deleting(metadata, options string, resources ...string) fateCase {
	return fateCase{
		base: files{"app.yaml": folderApplication("cart", metadata, "syncOptions: ["+options+"]"), "cart/all.yaml": strings.Join(resources, "")},
		head: files{"app.yaml": removed},
	}
}

// Application.CascadedDeletion, in pkg/apis/application/v1alpha1/types.go, decides these.
func TestFinalizersThatCascade(t *testing.T) {
	with := func(finalizers string) fateCase {
		return deleting("finalizers: ["+finalizers+"]", "", volumeClaim("a"))
	}
	runFateCases(t, map[string]fateCase{
		"none":            with("").gives("a:stays"),
		"the plain one":   with(finalizer).gives("a:deleted"),
		"foreground":      with(finalizer + "/foreground").gives("a:deleted"),
		"background":      with("example.com/hold, " + finalizer + "/background").gives("a:deleted"),
		"another suffix":  with(finalizer + "/orphan").gives("a:stays"),
		"those for hooks": with("pre-delete-finalizer.argocd.argoproj.io, post-delete-finalizer.argocd.argoproj.io").gives("a:stays"),
	})
}

// shouldBeDeleted decides these.
func TestWhatACascadeSpares(t *testing.T) {
	spared := deleting(cascades, "", volumeClaim("a", withOptions("Replace=true, Delete=false")), volumeClaim("b", keptByHelm), volumeClaim("c"))
	byApplication := deleting(cascades, "Delete=false", volumeClaim("a"), volumeClaim("b", withOptions("Delete=true")))
	runFateCases(t, map[string]fateCase{
		"annotations":                         spared.gives("a:stays b:stays c:deleted"),
		"annotations in 2.7":                  spared.on("2.7").gives("a:stays b:stays c:deleted"),
		"annotations in 2.6":                  spared.on("2.6").gives("a:deleted b:deleted c:deleted"),
		"the Application's option":            byApplication.gives("a:stays b:deleted"),
		"the Application's option in 3.4":     byApplication.on("3.4").gives("a:stays b:deleted"),
		"the Application's option in 3.3":     byApplication.on("3.3").gives("a:deleted b:deleted"),
		"an empty option overrides it":        deleting(cascades, "Delete=false", volumeClaim("a", withOptions("Delete="))).gives("a:deleted"),
		"a CRD":                               deleting(cascades, "", definition("a", withOptions("Delete=true"))).gives("a:stays"),
		"Prune=false does not count":          deleting(cascades, "Prune=false", volumeClaim("a", withOptions("Prune=false"))).gives("a:deleted"),
		"another resource policy":             deleting(cascades, "", volumeClaim("a", "helm.sh/resource-policy: delete")).gives("a:deleted"),
		"a resource policy is a trimmed list": deleting(cascades, "", volumeClaim("a", "helm.sh/resource-policy: ' keep'")).gives("a:stays"),
		"nothing outlives its Namespace": deleting(cascades, "", documentOf("v1", "Namespace", "shop"), volumeClaim("a", keptByHelm)).
			gives("a:deleted shop:deleted"),
	})
}

// getPermittedAppLiveObjects decides these: a cascade finds only what is in the cluster and has no owner.
func TestWhatACascadeFinds(t *testing.T) {
	one := func(annotation string) fateCase { return deleting(cascades, "", volumeClaim("a", annotation)) }
	owned := strings.Replace(volumeClaim("a"), "annotations: {}", "ownerReferences: [{apiVersion: v1, kind: Pod, name: b, uid: b}]", 1)
	runFateCases(t, map[string]fateCase{
		"a hook":                   one(asHook("PreSync")).gives("a:deleted"),
		"a hook of Helm":           one("helm.sh/hook: 'test, post-upgrade'").gives("a:deleted"),
		"crd-install is no hook":   one("helm.sh/hook: crd-install").gives("a:deleted"),
		"a test of Helm":           one("helm.sh/hook: test").gives("a:stays"),
		"a skipped hook":           one(asHook("Skip")).gives("a:stays"),
		"Skip beside a phase":      one(asHook("Skip, PreSync")).gives("a:deleted"),
		"Skip with a space":        one(asHook("Skip ")).gives("a:stays"),
		"a phase that is misspelt": one(asHook("presync")).gives("a:stays"),
		"a resource with an owner": deleting(cascades, "", owned).gives("a:stays"),
	})
}

// finalizeApplicationDeletion decides these, with isObjRequiresDeletionConfirmation in controller/state.go.
func TestConfirmingACascade(t *testing.T) {
	beside := func(resource string) fateCase { return deleting(cascades, "", resource, volumeClaim("b")) }
	confirmDelete, confirmPrune := withOptions("Delete=confirm"), withOptions("Prune=confirm")
	byApplication := deleting(cascades, "Delete=confirm", volumeClaim("a"))
	runFateCases(t, map[string]fateCase{
		"Delete=confirm":                  beside(volumeClaim("a", confirmDelete)).gives("a:waits b:waits"),
		"Delete=confirm in 2.14":          beside(volumeClaim("a", confirmDelete)).on("2.14").gives("a:waits b:waits"),
		"Delete=confirm in 2.13":          beside(volumeClaim("a", confirmDelete)).on("2.13").gives("a:deleted b:deleted"),
		"Prune=confirm":                   beside(volumeClaim("a", confirmPrune)).gives("a:waits b:waits"),
		"Prune=confirm in 3.3":            beside(volumeClaim("a", confirmPrune)).on("3.3").gives("a:deleted b:deleted"),
		"the Application's option":        byApplication.gives("a:waits"),
		"the Application's option in 3.3": byApplication.on("3.3").gives("a:deleted"),
		"a resource overrides it":         deleting(cascades, "Delete=confirm", volumeClaim("a", withOptions("Delete=true"))).gives("a:deleted"),
		"no finalizer":                    deleting("", "Delete=confirm", volumeClaim("a")).gives("a:stays"),

		"a spared resource asks in vain": beside(volumeClaim("a", withOptions("Delete=false,Prune=confirm"))).gives("a:stays b:deleted"),
		"a kept resource asks in vain":   beside(volumeClaim("a", keptByHelm, confirmDelete)).gives("a:stays b:deleted"),
		"a CRD asks in vain":             beside(definition("a", confirmDelete)).gives("a:stays b:deleted"),
		"a skipped hook asks in vain":    beside(volumeClaim("a", asHook("Skip"), confirmDelete)).gives("a:stays b:deleted"),
	})
}

// pruning changes the resources of an Application that stays.
func pruning(syncPolicy, before, after string) fateCase {
	return fateCase{
		base: files{"app.yaml": folderApplication("cart", "", syncPolicy), "cart/all.yaml": before},
		head: files{"cart/all.yaml": after},
	}
}

// autoSync decides these.
func TestWhenASyncStartsByItself(t *testing.T) {
	a, b := volumeClaim("a"), volumeClaim("b")
	runFateCases(t, map[string]fateCase{
		"prune":                    pruning(prunes, a+b, b).gives("a:deleted"),
		"no prune":                 pruning("automated: {selfHeal: true}", a+b, b).gives("a:waits"),
		"no automation":            pruning("", a+b, b).gives("a:waits"),
		"enabled: false":           pruning("automated: {prune: true, enabled: false}", a+b, b).gives("a:waits"),
		"nothing is left":          pruning(prunes, a+b, "").gives("a:waits b:waits"),
		"allowEmpty":               pruning("automated: {prune: true, allowEmpty: true}", a, "").gives("a:deleted"),
		"all is replaced":          pruning(prunes, a, b).gives("a:deleted"),
		"only a hook is left":      pruning(prunes, a, volumeClaim("b", asHook("PreSync"))).gives("a:waits"),
		"a skipped hook is left":   pruning(prunes, a, volumeClaim("b", asHook("Skip"))).gives("a:deleted"),
		"an excluded kind is left": pruning(prunes, a, documentOf("coordination.k8s.io/v1", "Lease", "b")).gives("a:waits"),
		"only Prune=false is left": pruning(prunes, a+volumeClaim("b", withOptions("Prune=false")), "").gives("a:waits b:stays"),
	})
}

// CompareAppState, in controller/state.go, decides these: autoSync waits until the Application is out of sync.
func TestIgnoreExtraneous(t *testing.T) {
	ignored, b, c := volumeClaim("a", "argocd.argoproj.io/compare-options: IgnoreExtraneous"), volumeClaim("b"), volumeClaim("c")
	runFateCases(t, map[string]fateCase{
		"nothing else differs": pruning(prunes, ignored+b, b).gives("a:waits"),
		"another is created":   pruning(prunes, ignored+b, b+c).gives("a:deleted"),
		"another is removed":   pruning(prunes, ignored+b+c, b).gives("a:deleted c:deleted"),
	})
}

// The controller reads the Application as it is in the head, and the annotations as they are in the
// cluster. SyncAppState in controller/sync.go and gitops-engine's pruneObject decide these.
func TestOptionsOfAPruneByRelease(t *testing.T) {
	a, b := volumeClaim("a"), volumeClaim("b")
	confirmed := pruning(prunes, volumeClaim("a", withOptions("Prune=confirm"))+b, b)
	byApplication := func(option string) fateCase { return pruning(prunes+", syncOptions: ["+option+"]", a+b, b) }
	turnedOff := pruning(prunes, a+b, b)
	turnedOff.head["app.yaml"] = folderApplication("cart", "", "automated: {}")
	runFateCases(t, map[string]fateCase{
		"Prune=confirm in 2.14":                  confirmed.on("2.14").gives("a:waits"),
		"Prune=confirm in 2.13":                  confirmed.on("2.13").gives("a:deleted"),
		"the Application's Prune=false in 3.4":   byApplication("Prune=false").on("3.4").gives("a:stays"),
		"the Application's Prune=false in 3.3":   byApplication("Prune=false").on("3.3").gives("a:deleted"),
		"the Application's Prune=confirm in 3.3": byApplication("Prune=confirm").on("3.3").gives("a:deleted"),
		"an empty option overrides it":           pruning(prunes+", syncOptions: [Prune=false]", volumeClaim("a", withOptions("Prune="))+b, b).gives("a:deleted"),
		"the same change turns pruning off":      turnedOff.gives("a:waits"),
	})
}

// alreadyAttemptedSync decides these. It looks at the revision and the source, and not at the destination.
func TestANewDestination(t *testing.T) {
	moving := func(old, now string) fateCase {
		c := pruning(prunes, volumeClaim("a"), volumeClaim("a"))
		c.head["app.yaml"] = strings.Replace(c.base["app.yaml"], old, now, 1)
		return c
	}
	runFateCases(t, map[string]fateCase{
		"a namespace":                    moving("namespace: shop", "namespace: till").gives("a:deleted"),
		"a cluster":                      moving("name: in-cluster", "name: other").gives("a:stays"),
		"another spelling of in-cluster": moving("name: in-cluster", "server: https://kubernetes.default.svc").gives(""),
	})
}

// pruningChild has a parent drop a set or an Application, which deploys the claim "a".
func pruningChild(parentPolicy, child string) fateCase {
	return fateCase{
		base: files{
			"app.yaml": folderApplication("parent", cascades, parentPolicy), "parent/child.yaml": child,
			"parent/rest.yaml": documentOf("v1", "ConfigMap", "rest"), "cart/all.yaml": volumeClaim("a"),
		},
		head: files{"parent/child.yaml": removed},
	}
}

func propagating(policy string) string {
	return prunes + ", syncOptions: [PrunePropagationPolicy=" + policy + "]"
}

// gitops-engine's pruneObject deletes the child, and finalizeApplicationDeletion then looks only at its finalizers.
func TestAPrunedApplication(t *testing.T) {
	child := func(metadata string) string { return folderApplication("cart", metadata, "") }
	annotated := func(options string) string { return child(cascades + ", annotations: {" + withOptions(options) + "}") }
	withParent := func(child string) fateCase {
		c := pruningChild("", child)
		c.head = files{"app.yaml": removed, "parent": removed}
		return c
	}
	runFateCases(t, map[string]fateCase{
		"a finalizer":                    pruningChild(prunes, child(cascades)).gives("a:deleted cart:deleted"),
		"no finalizer":                   pruningChild(prunes, child("")).gives("a:stays cart:deleted"),
		"orphan does not stop it":        pruningChild(propagating("orphan"), child(cascades)).gives("a:deleted cart:deleted"),
		"a parent that does not prune":   pruningChild("", child(cascades)).gives("a:waits cart:waits"),
		"Prune=confirm":                  pruningChild(prunes, annotated("Prune=confirm")).gives("a:waits cart:waits"),
		"Prune=false":                    pruningChild(prunes, annotated("Prune=false")).gives("cart:stays"),
		"Delete=false does not count":    pruningChild(prunes, annotated("Delete=false")).gives("a:deleted cart:deleted"),
		"a deleted parent":               withParent(annotated("Prune=false")).gives("a:deleted cart:deleted rest:deleted"),
		"a deleted parent, Delete=false": withParent(annotated("Delete=false")).gives("cart:stays rest:deleted"),
	})
}

// cartSet generates an Application for each element. The other arguments are the insides of those fields.
func cartSet(elements, metadata, syncPolicy string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set, namespace: argocd, %s}
spec:
  generators: [list: {elements: [%s]}]
  syncPolicy: {%s}
  template:
    metadata: {name: '{{app}}'}
    spec:
      project: default
      destination: {name: in-cluster, namespace: shop}
      source: {repoURL: %s, path: '{{app}}'}
`, metadata, elements, syncPolicy, shopURL)
}

// Kubernetes' garbage collector deletes what a set owns. Reconcile, in
// applicationset/controllers/applicationset_controller.go, can release it first.
func TestAPrunedSet(t *testing.T) {
	const keeps = "applicationsSync: create-update"
	pruned := func(parentPolicy, metadata, syncPolicy string) fateCase {
		return pruningChild(parentPolicy, cartSet("{app: cart}", metadata, syncPolicy))
	}
	runFateCases(t, map[string]fateCase{
		"by default":                    pruned(prunes, "", "").gives("a:deleted set:deleted"),
		"preserveResourcesOnDeletion":   pruned(prunes, "", "preserveResourcesOnDeletion: true").gives("a:stays set:deleted"),
		"a parent that does not prune":  pruned("", "", "").gives("a:waits set:waits"),
		"orphan":                        pruned(propagating("orphan"), "", "").gives("set:deleted"),
		"a policy alone":                pruned(propagating("background"), "", keeps).gives("a:deleted set:deleted"),
		"a finalizer alone":             pruned(propagating("background"), cascades, "").gives("a:deleted set:deleted"),
		"both, in the background":       pruned(propagating("background"), cascades, keeps).gives("set:deleted"),
		"both, in the foreground":       pruned(prunes, cascades, keeps).gives("a:deleted set:deleted"),
		"both, but a controller's sync": pruned(propagating("background"), cascades, keeps).under("sync").gives("a:deleted set:deleted"),
		"a controller's policy":         pruned(propagating("background"), cascades, "").under("create-only").gives("set:deleted"),
	})
}

// DefaultPolicy, in applicationset/utils/policy.go, decides these.
func TestTheControllersPolicy(t *testing.T) {
	losingARow := func(syncPolicy string) fateCase {
		return fateCase{
			base: files{"set.yaml": cartSet("{app: cart}", "", syncPolicy), "cart/all.yaml": volumeClaim("a")},
			head: files{"set.yaml": cartSet("", "", syncPolicy)},
		}
	}
	runFateCases(t, map[string]fateCase{
		"no policy":                     losingARow("").gives("a:deleted"),
		"the set's":                     losingARow("applicationsSync: create-update").gives(""),
		"the controller's sync":         losingARow("applicationsSync: create-update").under("sync").gives("a:deleted"),
		"the controller's create-only":  losingARow("applicationsSync: sync").under("create-only").gives(""),
		"the controller's, with delete": losingARow("applicationsSync: create-only").under("create-delete").gives("a:deleted"),
	})
}
