package diff_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/appset/appset/diff"
	"github.com/appset/appset/project"
)

func (f files) with(more ...files) files {
	all := files{}
	for _, part := range append([]files{f}, more...) {
		maps.Copy(all, part)
	}
	return all
}

// resource returns a document. Each further line is one of its metadata if it is indented.
func resource(kind, name string, lines ...string) string {
	version := map[string]string{"Deployment": "apps/v1", "Job": "batch/v1", "Widget": "example.com/v1", "CustomResourceDefinition": "apiextensions.k8s.io/v1"}[kind]
	if version == "" {
		version = "v1"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n%s\n", version, kind, name, strings.Join(lines, "\n"))
}

func claim(name string, lines ...string) string {
	return resource("PersistentVolumeClaim", name, lines...)
}

func syncOptions(options string) string {
	return "  annotations: {argocd.argoproj.io/sync-options: '" + options + "'}"
}

// spec is that of an Application that prunes. Each pair of edits replaces a text in it.
func spec(path string, edits ...string) string {
	return strings.NewReplacer(edits...).Replace("{project: default, destination: {name: in-cluster, namespace: shop}, " +
		"syncPolicy: {automated: {prune: true}}, source: {repoURL: '" + shopURL + "', path: '" + path + "'}}")
}

// withSettings is the edit of a spec that adds to its source.
func withSettings(settings string) []string {
	return []string{"source: {", "source: {" + settings + ", "}
}

func application(name, path string, edits ...string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: " + name + ", namespace: argocd, finalizers: [" + finalizer + "]}\nspec: " + spec(path, edits...) + "\n"
}

// setOf returns a set with an Application for each of some folders in apps.
func setOf(name, apps string, edits ...string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: " + name + ", namespace: argocd}\nspec:\n" +
		"  generators: [list: {elements: [{app: " + strings.Join(strings.Fields(apps), "}, {app: ") + "}]}]\n" +
		"  template:\n    metadata: {name: '{{app}}'}\n    spec: " + spec("apps/{{app}}", edits...) + "\n"
}

var services = files{"apps/cart/claim.yaml": claim("cart-data"), "apps/till/claim.yaml": claim("till-data")}

func chart(dir, template, values string) files {
	return files{dir + "/Chart.yaml": "apiVersion: v2\nname: chart\nversion: 1.0.0\n", dir + "/values.yaml": values, dir + "/templates/all.yaml": template}
}

// fates puts a report's resources in a line: the fate of each that is removed, and the action of any other.
func fates(report *diff.Report) string {
	var items []string
	for _, r := range report.Resources {
		text := r.Name + ":" + string(r.Action)
		if r.Action == diff.Remove {
			text = r.Name + ":" + string(r.Fate)
		}
		if r.Action == diff.Update {
			for _, f := range r.Fields {
				text += fmt.Sprintf(" %s=%v>%v", f.Path, f.Before, f.After)
			}
		}
		items = append(items, text)
	}
	return strings.ReplaceAll(strings.Join(items, "; "), "<nil>", "")
}

// gates lists the conditions that a report meets.
func gates(report *diff.Report) string {
	met := slices.DeleteFunc([]diff.Condition{diff.WorkloadDeletion, diff.AnyDeletion, diff.AnyUnknown, diff.AnyChange}, func(c diff.Condition) bool { return !report.Meets(c) })
	return strings.Trim(fmt.Sprint(met), "[]")
}

const (
	losesWorkloads = "workloads delete change"
	isUnknown      = "workloads delete unknown change"
)

func TestPlan(t *testing.T) {
	const keepsAll = "  syncPolicy: {applicationsSync: create-update}\n"
	cart := files{"app.yaml": application("cart", "cart"), "cart/settings.yaml": resource("ConfigMap", "settings")}
	marked := claim("plain") + claim("no-prune", syncOptions("Prune=false")) + claim("no-delete", syncOptions("Delete=false")) +
		claim("keep", "  annotations: {helm.sh/resource-policy: keep}") + resource("CustomResourceDefinition", "crd")
	web := func(containers string) string {
		return resource("Deployment", "web", "spec: {containers: ["+containers+"]}")
	}
	store := "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: store}\nspec: {project: default, destination: {name: in-cluster}, sources: [" +
		"{repoURL: 'https://charts.example.com', chart: store, targetRevision: 1.0.0, helm: {valueFiles: [$values/store.yaml]}}, {repoURL: '" + shopURL + "', ref: values}]}\n"
	remote := files{"app.yaml": store, "store.yaml": "size: 1\n"}
	noFinalizer := strings.NewReplacer(finalizer, "").Replace
	fromGenerator := func(generator, name, path string) string {
		return strings.NewReplacer("list: {elements: [{app: cart}]}", generator, "'{{app}}'", "'"+name+"'", "apps/{{app}}", path).Replace(setOf("shop", "cart"))
	}
	underRoot := services.with(files{
		"root.yaml":      noFinalizer(application("root", "sets")),
		"sets/shop.yaml": fromGenerator("git: {repoURL: '"+shopURL+"', revision: HEAD, directories: [path: apps/*]}", "{{path.basename}}", "{{path}}"),
	})
	clusterSecret := resource("Secret", "eu", "  labels: {argocd.argoproj.io/secret-type: cluster, tier: gold}", "stringData: {name: eu, server: 'https://eu.example.com'}")
	asksForWidgets := func(values string) files {
		return cart.with(chart("cart", resource("ConfigMap", "plain", "data: {a: '{{ .Values.a }}'}")+
			`{{ if and .Values.widget (.Capabilities.APIVersions.Has "example.com/v1/Widget") }}`+"\n"+resource("Widget", "w", "spec: {size: {{ .Values.widget }}}")+"{{ end }}", values))
	}
	withCluster := services.with(files{
		"clusters.yaml": noFinalizer(application("clusters", "clusters")), "clusters/eu.yaml": clusterSecret,
		"set.yaml": strings.Replace(fromGenerator("clusters: {selector: {matchLabels: {tier: gold}}}", "cart-{{name}}", "apps/cart"), "name: in-cluster", "server: '{{server}}'", 1),
	})
	inTerraform := func(path string) string {
		return "resource \"argocd_application\" \"root\" {\n  spec {\n    source { path = \"" + path + "\" }\n  }\n}\n"
	}
	ifItHasWidgets := func(manifest string) files {
		template := application("cart", "apps/cart") + `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}` + "\n{{`" + manifest + "`}}{{ end }}"
		return services.with(chart("root", template, ""), files{"root.yaml": application("root", "root")})
	}
	const generated = "configMapGenerator: [{name: settings, literals: [a=%d]}]\n"

	for reason, test := range map[string]struct {
		needs        string
		base, head   files
		config       project.Config
		want, gates  string
		says         string // in the text
		hasAnyErrors bool
	}{
		"a prune": {
			base: cart.with(files{"cart/marked.yaml": marked}), head: files{"cart/marked.yaml": removed},
			want: "keep:deleted; no-delete:deleted; plain:deleted; crd:stays; no-prune:stays", gates: losesWorkloads,
			says: "Delete 3 resources\n  cart (app.yaml)\n  - PersistentVolumeClaim shop/keep         pruned at the next automatic sync\n",
		},
		"a cascade": {
			base: cart.with(files{"cart/settings.yaml": marked}), head: files{"app.yaml": removed},
			want: "no-prune:deleted; plain:deleted; crd:stays; keep:stays; no-delete:stays", gates: losesWorkloads,
		},
		"no automatic prune": {
			base: cart.with(files{"app.yaml": application("cart", "cart", "prune: true", ""), "cart/a.yaml": claim("a")}), head: files{"cart/a.yaml": removed},
			want: "a:waits", gates: losesWorkloads,
		},
		"what is no workload meets only delete": {
			base: cart.with(files{"cart/a.yaml": resource("Service", "a")}), head: files{"cart/a.yaml": removed}, want: "a:deleted", gates: "delete change",
		},
		"a custom kind is a workload": {
			base: cart.with(files{"cart/a.yaml": resource("Widget", "a")}), head: files{"cart/a.yaml": removed}, want: "a:deleted", gates: losesWorkloads,
		},
		"a Namespace takes what would stay": {
			base: cart.with(files{"cart/a.yaml": resource("Namespace", "shop") + claim("a", syncOptions("Prune=false"))}), head: files{"cart/a.yaml": removed},
			want: "shop:deleted; a:deleted", gates: losesWorkloads,
		},
		"a new namespace": {
			base: services.with(files{"set.yaml": setOf("shop", "cart")}), head: files{"set.yaml": setOf("shop", "cart", "namespace: shop", "namespace: store")},
			want: "cart-data:deleted; cart-data:create", gates: losesWorkloads, says: "old namespace is pruned",
		},
		"a new cluster": {
			base: services.with(files{"set.yaml": setOf("shop", "cart")}), head: files{"set.yaml": setOf("shop", "cart", "in-cluster", "eu")},
			want: "cart-data:stays; cart-data:create", gates: "change", says: "old cluster is left running",
		},
		"another spelling of one cluster": {
			base: services.with(files{"set.yaml": setOf("shop", "cart")}),
			head: files{"set.yaml": setOf("shop", "cart", "name: in-cluster", "server: 'https://kubernetes.default.svc'")}, gates: "change",
		},
		"a resource changes hands": {
			base: services.with(files{"set.yaml": setOf("shop", "cart till"), "apps/cart/a.yaml": claim("a")}), head: files{"apps/cart/a.yaml": removed, "apps/till/a.yaml": claim("a")},
			want: "a:deleted; a:create", gates: losesWorkloads, says: "moves from cart to till, and may be removed before it is adopted",
		},
		"comments, order and files": {
			base: cart.with(files{"cart/a.yaml": claim("a", "spec: {x: 1, y: 2}")}), head: files{"cart/a.yaml": removed, "cart/b.yaml": "# Moved.\n" + claim("a", "spec: {y: 2, x: 1}")},
			says: "No changes.",
		},
		"items are matched by name": {
			base: cart.with(files{"cart/a.yaml": web("{name: web, image: a}")}), head: files{"cart/a.yaml": web("{name: proxy}, {name: web, image: b}")},
			want: "web:update spec.containers[web].image=a>b spec.containers[proxy]=>map[name:proxy]", gates: "change",
		},
		"and their order counts": {
			base: cart.with(files{"cart/a.yaml": web("{name: a}, {name: b}")}), head: files{"cart/a.yaml": web("{name: b}, {name: a}")},
			want: "web:update spec.containers[*].name=[a b]>[b a]", gates: "change",
		},
		"one edit in many Applications": {
			base: files{"set.yaml": setOf("shop", "a b c d", "apps/{{app}}", "web", "namespace: shop", "namespace: '{{app}}'"), "web/a.yaml": web("{name: web, image: a}")},
			head: files{"web/a.yaml": web("{name: web, image: b}")}, gates: "change",
			want: strings.TrimSuffix(strings.Repeat("web:update spec.containers[web].image=a>b; ", 4), "; "),
			says: "Update 4 resources\n  ~ Deployment web, in a, b and 2 more\n      spec.containers[web].image: \"a\" -> \"b\"\n",
		},
		"a policy keeps the old spec": {
			base: services.with(files{"set.yaml": setOf("shop", "cart") + "  syncPolicy: {applicationsSync: create-only}\n"}),
			head: files{"set.yaml": setOf("shop", "cart", "apps/{{app}}", "apps/till") + "  syncPolicy: {applicationsSync: create-only}\n"}, says: "Blocked",
		},
		"unless the controller overrides it": {
			base: services.with(files{"set.yaml": setOf("shop", "cart till") + "  syncPolicy: {applicationsSync: create-only}\n"}),
			head: files{"set.yaml": setOf("shop", "cart") + "  syncPolicy: {applicationsSync: create-only}\n"}, config: project.Config{ControllerPolicy: "sync"},
			want: "till-data:deleted", gates: losesWorkloads,
		},
		"pruning is turned on": {
			base: cart.with(files{"app.yaml": application("cart", "cart", "prune: true", "")}), head: cart, gates: isUnknown, says: "pruning is turned on",
		},
		"a new hash": {
			needs: "kustomize", base: cart.with(files{"cart/kustomization.yaml": fmt.Sprintf(generated, 1)}), head: files{"cart/kustomization.yaml": fmt.Sprintf(generated, 2)},
			want: "settings-h29d89cmmt:deleted; settings-6gtghh96k8:create", gates: "change", says: `data.a: "1" -> "2"`,
		},
		"a build that breaks": {
			needs: "kustomize", base: cart.with(files{"cart/kustomization.yaml": "resources: [settings.yaml]"}), head: files{"cart/kustomization.yaml": "resources: [setings.yaml]"},
			gates: isUnknown, says: `did you mean "settings.yaml"?`, hasAnyErrors: true,
		},
		"random values and names": {
			needs: "helm", head: files{"cart/values.yaml": "a: z"}, want: "steady:update data.a=x>z", gates: "change",
			base: cart.with(chart("cart", resource("ConfigMap", "random", "data: {a: a{{ randAlpha 16 }} }")+resource("ConfigMap", "n{{ randNumeric 12 }}")+
				resource("ConfigMap", "steady", "data: {a: {{ .Values.a }} }"), "a: x")),
		},
		"a chart that is not here, and another file": {base: remote, head: files{"README": ""}, says: "No changes; the change does not touch 1 gap"},
		"its values":         {base: remote, head: files{"store.yaml": "size: 2\n"}, gates: isUnknown, says: "pass --fetch"},
		"it is only created": {base: services, head: remote, gates: "unknown change"},
		"the team has accepted it": {
			base: remote.with(files{".appset.yaml": "version: 1\nopaque: [sto*]"}), head: files{"store.yaml": "size: 2\n"}, says: "Opaque: 1 Application may change",
		},
		"the change cannot accept it": {base: remote, head: files{".appset.yaml": "version: 1\nopaque: [store]", "store.yaml": "size: 2\n"}, gates: isUnknown},
		"a fork's Application": {
			base: cart.with(files{"app.yaml": application("cart", "cart", "shop.git", "upstream.git")}), head: files{"cart/settings.yaml": claim("a")}, gates: isUnknown, says: "--repo",
		},
		"a plugin's folder": {
			base: cart.with(files{"app.yaml": application("cart", "cart", withSettings("plugin: {name: vault}")...)}), head: files{"cart/notes.txt": ""}, gates: isUnknown, says: "--opaque cart",
		},
		"a file that a plugin's settings name": {
			base: cart.with(files{"app.yaml": application("cart", "cart", withSettings("plugin: {env: [{name: ARGS, value: '-f ../prod.yaml'}]}")...), "prod.yaml": "a: 1"}),
			head: files{"prod.yaml": "a: 2"}, gates: isUnknown,
		},
		"an Application that is left behind still prunes": {
			base: services.with(files{"set.yaml": setOf("shop", "cart till") + keepsAll, "apps/till/b.yaml": claim("b")}),
			head: files{"set.yaml": setOf("shop", "cart") + keepsAll, "apps/till/b.yaml": removed}, want: "b:deleted", gates: losesWorkloads,
		},
		"a set that is left behind still deletes": {
			base: underRoot, head: files{"root.yaml": removed, "apps/cart": removed}, want: "cart-data:deleted; shop:stays", gates: losesWorkloads,
			says: "Delete 1 Application and its workloads\n  set shop (sets/shop.yaml)\n  - cart\n",
		},
		"and its Applications still prune, though no root is left": {
			base: underRoot.with(files{"apps/cart/b.yaml": claim("b")}), head: files{"root.yaml": removed, "apps/cart/b.yaml": removed}, want: "b:deleted; shop:stays", gates: losesWorkloads,
		},
		"and it creates": {
			base: underRoot, head: files{"root.yaml": removed, "apps/new/b.yaml": claim("b")}, want: "shop:stays; b:create", gates: "delete change",
		},
		"a set that is left behind with its clusters loses none": {
			base: services.with(files{"root.yaml": noFinalizer(application("root", "sets")), "sets/eu.yaml": clusterSecret, "sets/shop.yaml": fromGenerator("clusters: {selector: {matchLabels: {tier: gold}}}", "{{name}}", "apps/cart")}),
			head: files{"root.yaml": removed}, want: "shop:stays; eu:stays", gates: "delete change",
		},
		"a parent that is left behind still deletes its children": {
			base: services.with(files{"root.yaml": noFinalizer(application("root", "top")), "top/team.yaml": application("team", "team"), "team/all.yaml": application("cart", "apps/cart") + application("till", "apps/till")}),
			head: files{"root.yaml": removed, "team/all.yaml": application("till", "apps/till")}, want: "cart-data:deleted; cart:deleted; team:stays", gates: losesWorkloads,
		},
		"but not those that it shares with a new one": {
			base: services.with(files{"root.yaml": noFinalizer(application("root", "top")), "top/team.yaml": application("team", "team"), "team/cart.yaml": application("cart", "apps/cart")}),
			head: files{"root.yaml": application("other", "team"), "top": removed}, want: "team:stays; cart:create", gates: "delete change",
		},
		"what lies below a broken one goes on too": {
			base: services.with(files{"root.yaml": noFinalizer(application("root", "top")), "top/team.yaml": application("team", "team"), "team/sub.yaml": application("sub", "sub"),
				"sub/cart.yaml": application("cart", "apps/cart"), "apps/cart/b.yaml": claim("b")}),
			head: files{"root.yaml": removed, "sub": removed, "apps/cart/b.yaml": removed}, want: "b:deleted; team:stays", gates: losesWorkloads,
		},
		"one that waits to be pruned still prunes": {
			base: services.with(files{"root.yaml": application("root", "top", "prune: true", ""), "top/a.yaml": claim("a"), "top/cart.yaml": noFinalizer(application("cart", "apps/cart")), "apps/cart/b.yaml": claim("b")}),
			head: files{"top/cart.yaml": removed, "apps/cart/b.yaml": removed}, want: "b:deleted; cart:waits; cart-data:stays", gates: losesWorkloads,
		},
		"a set that is left behind keeps its Applications from a new one": {
			base: services.with(files{"root.yaml": application("root", "top"), "apps/cart/b.yaml": claim("b"),
				"top/set.yaml": strings.Replace(setOf("old", "cart"), "argocd}", "argocd, annotations: {argocd.argoproj.io/sync-options: Prune=false}}", 1)}),
			head: files{"top/set.yaml": setOf("new", "cart", "apps/{{app}}", "moved"), "apps/cart/b.yaml": removed, "moved/all.yaml": claim("b") + claim("cart-data")},
			want: "b:deleted; old:stays; new:create", gates: losesWorkloads, says: "Set old stays in Argo CD as the owner",
		},
		"a cluster that changes while it is left behind": {
			base: files{"root.yaml": noFinalizer(application("root", "top")), "top/a.yaml": application("clusters", "clusters"), "clusters/eu.yaml": clusterSecret},
			head: files{"root.yaml": removed, "clusters/eu.yaml": strings.Replace(clusterSecret, "gold", "silver", 1)},
			want: "clusters:stays; eu:update metadata.labels.tier=gold>silver", gates: isUnknown,
		},
		"an edit of the overlay beside a root does not delete it": {
			needs: "kustomize", base: services.with(files{"web/kustomization.yaml": "resources: [a.yaml]", "web/a.yaml": claim("a"), "web/cart.yaml": application("cart", "apps/cart")}),
			head: files{"web/a.yaml": application("till", "apps/till")}, want: "till-data:create", gates: "change",
		},
		"a deleted Namespace takes the workloads that an Application would leave": {
			base: services.with(cart, files{"till.yaml": noFinalizer(application("till", "apps/till")), "cart/ns.yaml": resource("Namespace", "shop")}),
			head: files{"till.yaml": removed, "cart/ns.yaml": removed}, want: "shop:deleted; till-data:deleted", gates: losesWorkloads, says: "Delete 1 Application and its workloads",
		},
		"the sets of a chart that is applied by hand are followed": {
			needs: "helm", base: services.with(chart("root", strings.ReplaceAll(setOf("shop", "cart"), "{{app}}", "{{`{{app}}`}}"), ""), files{"apps/cart/b.yaml": claim("b")}),
			head: files{"apps/cart/b.yaml": removed}, want: "b:deleted", gates: losesWorkloads,
		},
		"what its defaults leave out may read any manifest": {
			needs: "helm", base: services.with(chart("root", "{{ if .Values.cart }}\n"+application("cart", "apps/cart")+"{{ end }}", "")),
			head: files{"apps/cart/claim.yaml": claim("other")}, gates: isUnknown, says: "what it hides may deploy",
		},
		"so may the Applications in a chart that is not here": {
			base: services.with(files{"app.yaml": strings.Replace(store, "chart: store", "chart: argocd-apps", 1), "store.yaml": "applications: {}"}),
			head: files{"apps/cart": removed}, gates: isUnknown, says: "pass --fetch",
		},
		"a chart in a registry reads nothing here": {
			base: services.with(files{"app.yaml": strings.Replace(store, "https://charts", "oci://charts", 1), "store.yaml": "size: 1"}), head: files{"README": ""}, says: "No changes",
		},
		"an Application that leaves the archive is created": {
			base: services.with(files{"root.yaml": application("root", "top", withSettings("directory: {recurse: true, exclude: 'old/*'}")...), "top/old/cart.yaml": application("cart", "apps/cart")}),
			head: files{"top/old": removed, "top/cart.yaml": application("cart", "apps/cart")}, want: "cart-data:create; cart:create", gates: "change",
		},
		"each overlay is compared with itself": {
			needs: "kustomize", gates: "change", want: "till-data:create", hasAnyErrors: true,
			base: services.with(files{"eu/kustomization.yaml": "resources: [../a]", "a/kustomization.yaml": "resources: [set.yaml]", "a/set.yaml": setOf("shop", "cart")}),
			head: files{"eu/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [set.yaml]", "b/set.yaml": setOf("shop", "cart") + "# A copy.\n",
				"us/kustomization.yaml": "resources: [../a]", "a/set.yaml": setOf("shop", "till")},
		},
		"a root takes the sets that it holds, though its Application deploys them too": {
			base: services.with(files{"sets/all.yaml": noFinalizer(application("root", "sets")) + setOf("shop", "cart")}), head: files{"sets": removed},
			want: "cart-data:deleted; root:stays; shop:stays", gates: losesWorkloads,
		},
		"a set that deploys itself is not gone once that breaks": {
			base: files{"sets/root.yaml": setOf("root", "sets", "apps/{{app}}", "{{app}}")}, head: files{"sets": removed, "moved/root.yaml": setOf("root", "sets", "apps/{{app}}", "{{app}}")},
			gates: isUnknown, hasAnyErrors: true, says: "Plan: 0 to delete",
		},
		"a manifest that nothing reads is named": {
			base: cart, head: files{"cart/below/a.yaml": claim("a"), ".github/a.yaml": claim("a"), "ci.yaml": "a: 1"}, says: "The change edits cart/below/a.yaml, which no Application",
		},
		"with no Application at all, it is unknown": {
			base: files{"main.jsonnet": "{}"}, head: files{"main.jsonnet": "[]"}, gates: isUnknown, says: "? file main.jsonnet",
		},
		"a manifest that an Application in Terraform may deploy": {
			base: cart.with(files{"main.tf": inTerraform("till"), "till/a.yaml": claim("a")}), head: files{"till": removed},
			gates: isUnknown, says: "till/a.yaml, which the change edits",
		},
		"an Application in Jsonnet that nothing deploys": {
			base: cart.with(files{"root.jsonnet": "{apiVersion: 'argoproj.io/v1alpha1', kind: 'Application'}"}), head: files{"root.jsonnet": "[]"},
			gates: isUnknown, says: "? file root.jsonnet",
		},
		"values and helpers that it may read": {
			base: cart.with(files{"main.tf": inTerraform("till"), "prod.yaml": "a: 1"}, chart("till", "", "")), head: files{"prod.yaml": "a: 2", "till/templates/_a.tpl": "a"},
			gates: isUnknown, says: "prod.yaml",
		},
		"a file of an overlay with the name Kustomization": {
			base: cart.with(files{"main.tf": inTerraform("till"), "till/Kustomization": "configMapGenerator: [{name: a, envs: [a.env]}]", "till/a.env": "a=1"}),
			head: files{"till/a.env": "a=2"}, gates: isUnknown, says: "till/a.env",
		},
		"a new Kustomization, which may leave out what its folder has": {
			base: cart.with(files{"main.tf": inTerraform("till"), "till/a.yaml": claim("a")}),
			head: files{"till/Kustomization": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: []"}, gates: isUnknown, says: "till/Kustomization",
		},
		"a new folder that it may deploy": {
			base: cart.with(files{"main.tf": inTerraform("till")}), head: files{"till/a.yaml": claim("a"), "till/kustomization.yaml": "resources: [a.yaml]"}, gates: "unknown change",
		},
		"a change that it has no part in": {
			base: cart.with(files{"main.tf": "locals {\n  nodes = 2\n}\n" + inTerraform("till")}),
			head: files{"main.tf": "locals {\n  nodes = 3\n}\n" + inTerraform("till"), "cart/a.yaml": claim("a"), "vpc.tf": "# new"}, want: "a:create", gates: "change",
		},
		"one that deploys only roots hides nothing": {
			base: services.with(files{"main.tf": inTerraform("top"), "top/below/a.yaml": application("cart", "apps/cart")}), head: files{"apps/till": removed}, says: "No changes",
		},
		"unless its folder has more": {
			base: services.with(files{"main.tf": inTerraform("top"), "top/a.yaml": application("cart", "apps/cart"), "top/b.yaml": claim("b")}),
			head: files{"top/b.yaml": removed}, gates: isUnknown,
		},
		"but an edit of it is unknown": {
			base: services.with(files{"main.tf": inTerraform("top"), "top/a.yaml": application("cart", "apps/cart")}), head: files{"main.tf": ""}, gates: isUnknown,
		},
		"a root starts to deploy itself": {
			base: services.with(files{"root.yaml": application("root", "top"), "top/cart.yaml": application("cart", "apps/cart")}),
			head: files{"root.yaml": removed, "top/root.yaml": application("root", "top")}, want: "root:create", gates: "change", says: "Plan: 0 resources to delete",
		},
		"the roots of two clusters have one name, and move": {
			base: services.with(files{
				"a.yaml": application("root", "eu"), "eu/cart.yaml": application("cart", "apps/cart"), "b.yaml": application("root", "us"), "us/cart.yaml": application("cart", "apps/till"),
			}),
			head: files{"a.yaml": removed, "b.yaml": removed, "z.yaml": application("root", "eu"), "y.yaml": application("root", "us")}, says: "No changes.",
		},
		"a cluster whose Secret stays keeps its Applications": {
			base: withCluster, head: files{"clusters.yaml": removed}, want: "eu:stays", gates: "delete change",
		},
		"a cluster's new address is shown": {
			base: withCluster, head: files{"clusters/eu.yaml": strings.Replace(clusterSecret, "eu.example", "new.example", 1)},
			want: "eu:update stringData.server=(hidden)>(hidden)", gates: "change", says: `-> "https://new.example.com"`,
		},
		"what only such a root may read": {
			base: files{"main.tf": inTerraform("apps")}, head: files{"apps.json": "[]"}, gates: isUnknown, says: "? file apps.json",
		},
		"unless only prose changes": {base: services, head: files{"README.md": "Hello."}, says: "No changes."},
		"one that is left behind syncs nothing once its folder is gone": {
			base: services.with(files{"set.yaml": setOf("shop", "cart till") + keepsAll}),
			head: files{"set.yaml": setOf("shop", "cart") + keepsAll, "apps/till": removed}, says: "Blocked",
		},
		"a renamed set waits for its parent": {
			base: services.with(files{"root.yaml": application("root", "sets", "prune: true", ""), "sets/a.yaml": setOf("shop", "cart")}),
			head: files{"sets/a.yaml": setOf("store", "cart")}, want: "cart-data:waits; shop:waits; cart-data:create; store:create", gates: losesWorkloads, says: "Delete and recreate",
		},
		"a slash after an address": {
			base: cart.with(files{"app.yaml": application("cart", "cart", "name: in-cluster", "server: 'https://a.example/'")}),
			head: files{"app.yaml": application("cart", "cart", "name: in-cluster", "server: 'https://a.example'")}, gates: "change",
		},
		"a name and an address may be one cluster": {
			base: cart.with(files{"app.yaml": application("cart", "cart", "in-cluster", "prod")}),
			head: files{"app.yaml": application("cart", "cart", "name: in-cluster", "server: 'https://a.example'")}, want: "settings:stays; settings:create", gates: isUnknown,
		},
		"a template that depends on the cluster's APIs": {
			needs: "helm", base: cart.with(chart("cart", `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}`+"\n"+resource("Widget", "a")+"{{ end }}", "")),
			head: files{"cart/templates/all.yaml": ""}, gates: isUnknown, says: "--api-versions",
		},
		"values that turn such a template off": {
			needs: "helm", base: asksForWidgets("{a: x, widget: 1}"), head: files{"cart/values.yaml": "a: z"},
			want: "plain:update data.a=x>z", gates: isUnknown, says: "the change removes Widget shop/w",
		},
		"values that only it reads": {
			needs: "helm", base: asksForWidgets("widget: 1"), head: files{"cart/values.yaml": "widget: 2"}, gates: "unknown change", says: "updates Widget",
		},
		"a random value does not hide it": {
			needs: "helm", base: asksForWidgets("widget: 1").with(files{"cart/templates/random.yaml": resource("Widget", "random", "spec: {a: a{{ randAlpha 9 }} }")}),
			head: files{"cart/values.yaml": ""}, gates: isUnknown, says: "removes Widget shop/w",
		},
		"an API that the values name": {
			needs: "helm", base: cart.with(chart("cart", "{{ if and .Values.data (.Capabilities.APIVersions.Has .Values.api) }}\n"+claim("a")+"{{ end }}", "{data: true, api: example.com/v1}")),
			head: files{"cart/values.yaml": "api: example.com/v1"}, gates: isUnknown, says: "removes PersistentVolumeClaim",
		},
		"a chart that fails with those APIs": {
			needs: "helm", base: asksForWidgets("a: x").with(files{"cart/templates/fail.yaml": `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}{{ fail "no" }}{{ end }}`}),
			head: files{"cart/values.yaml": "a: z"}, want: "plain:update data.a=x>z", gates: isUnknown,
		},
		"a comment in such a template": {
			needs: "helm", base: asksForWidgets("a: x"), head: files{"cart/templates/all.yaml": "# A comment.\n" + asksForWidgets("")["cart/templates/all.yaml"]}, gates: "unknown change",
		},
		"values that it does not read": {
			needs: "helm", base: asksForWidgets("{a: x, widget: 1}"), head: files{"cart/values.yaml": "{a: z, widget: 1}"}, want: "plain:update data.a=x>z", gates: "change",
		},
		"what an Application deploys that only such a cluster has": {
			needs: "helm", base: ifItHasWidgets(application("till", "apps/till")), head: files{"apps/till/claim.yaml": ""}, gates: isUnknown, says: "--api-versions",
		},
		"what such a set deploys": {
			needs: "helm", base: ifItHasWidgets(setOf("shop", "till")), head: files{"apps/till/claim.yaml": ""}, gates: isUnknown, says: "--api-versions",
		},
		"what its sibling deploys": {
			needs: "helm", base: ifItHasWidgets(application("till", "apps/till")), head: files{"apps/cart/claim.yaml": claim("other")},
			want: "cart-data:deleted; other:create", gates: losesWorkloads,
		},
		"a cluster that is known to lack the API": {
			needs: "helm", base: asksForWidgets("widget: 1"), head: files{"cart/values.yaml": ""}, config: project.Config{APIVersions: []string{"other.example.com/v1"}}, says: "No changes.",
		},
		"a root with no namespace is the first copy of what it deploys": {
			base: files{"first.yaml": strings.Replace(application("root", "apps"), "namespace: argocd, ", "", 1), "apps/root.yaml": application("root", "apps") + "\n" + claim("a")},
			head: files{"README": ""}, says: "No changes.",
		},
		"the commit is said once": {
			base: services.with(files{"set.yaml": strings.NewReplacer("list: {elements: [{app: cart}]}", "git: {repoURL: '"+shopURL+"', revision: HEAD, directories: [path: apps/*], originParam: from}",
				"{{app}}", "{{path.basename}}").Replace(setOf("shop", "cart", withSettings("targetRevision: '{{from.commit}}'")...))}),
			head: files{"README": ""}, says: "That changes with each commit",
		},
	} {
		t.Run(reason, func(t *testing.T) {
			if t.Parallel(); test.needs != "" {
				need(t, test.needs)
			}
			r := newRepository(t, test.base)
			r.commit(test.head)
			report := r.diff(test.config, "HEAD~", "")
			text := written(t, report.WriteText)
			if fates(report) != test.want || gates(report) != test.gates || report.Failed() != test.hasAnyErrors || !strings.Contains(text, test.says) {
				t.Errorf("\n got %s, meeting %q\nwant %s, meeting %q, and %q in:\n%s%v", fates(report), gates(report), test.want, test.gates, test.says, text, report.Diagnostics)
			}
		})
	}
}

func TestNoFormatShowsASecretAndOnlyJSONShowsACredential(t *testing.T) {
	need(t, "helm")
	withValues := func(settings string) files {
		return chart("cart", resource("Secret", "db", "stringData: {word: '{{ .Values.word }}'}"), "word: fixed").with(files{"app.yaml": application("cart", "cart", withSettings("helm: "+settings)...)})
	}
	inFolder := func(text string) files { return files{"app.yaml": application("cart", "cart"), "cart/a.yaml": text} }
	for reason, test := range map[string]struct {
		files    func(word string) files
		isSecret bool
	}{
		"stringData": {func(w string) files { return inFolder(resource("Secret", "a", "stringData: {a: "+w+"}")) }, true},
		"data": {func(w string) files {
			return inFolder(resource("Secret", "a", "data: {"+w[len(w)-1:]+"k: "+base64.StdEncoding.EncodeToString([]byte(w))+"}"))
		}, true},
		"the parameter that a Secret is made from": {func(w string) files { return withValues("{parameters: [{name: word, value: " + w + "}]}") }, true},
		"that of a Secret which only some clusters get": {func(w string) files {
			all := withValues("{parameters: [{name: word, value: " + w + "}]}")
			all["cart/templates/all.yaml"] = `{{ if .Capabilities.APIVersions.Has "example.com/v1" }}` + "\n" + all["cart/templates/all.yaml"] + "{{ end }}"
			return all
		}, true},
		"a value that is part of a Secret's": {func(w string) files {
			all := withValues("{valuesObject: {word: " + w + "}}")
			all["cart/templates/all.yaml"] = resource("Secret", "db", "stringData: {url: 'db://me:{{ .Values.word }}@host'}")
			return all
		}, true},
		"a Secret among the values": {func(w string) files {
			return withValues("{valuesObject: {extra: [{kind: Secret, stringData: {a: " + w + "}}]}}")
		}, true},
		"a Secret in their text": {func(w string) files {
			return withValues(`{values: "extra:\n- kind: Secret\n  data:\n    a: ` + w + `\n"}`)
		}, true},
		"a parameter":              {func(w string) files { return withValues("{parameters: [{name: db.password, value: " + w + "}]}") }, false},
		"a key of the values":      {func(w string) files { return withValues("{valuesObject: {db: {apiKey: " + w + "}}}") }, false},
		"a key in their text":      {func(w string) files { return withValues(`{values: "db:\n  password: ` + w + `\n  size: 1\n"}`) }, false},
		"a block in their text":    {func(w string) files { return withValues(`{values: "token: |\n  ` + w + `\nsize: 1\n"}`) }, false},
		"a variable in their text": {func(w string) files { return withValues(`{values: "env:\n- name: DB_PASSWORD\n  value: ` + w + `\n"}`) }, false},
		"a variable of a pod":      {func(w string) files { return inFolder(resource("Pod", "a", "env: [{name: API_TOKEN, value: "+w+"}]")) }, false},
		"an argument": {func(w string) files {
			return inFolder(resource("Pod", "a", "args: [--password, "+w+", --token="+w+"]"))
		}, false},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRepository(t, test.files("opensesame1"))
			r.write(test.files("opensesame2"))
			report := r.diff(project.Config{}, "HEAD", "")
			shows := func(text string) bool {
				return strings.Contains(text, "opensesame") || strings.Contains(text, "b3BlbnNlc2Ft")
			}
			for _, text := range []string{written(t, report.WriteText), written(t, report.WriteMarkdown)} {
				if shows(text) || !strings.Contains(text, "hidden") {
					t.Errorf("got:\n%s", text)
				}
			}
			if text := written(t, report.WriteJSON); shows(text) == test.isSecret {
				t.Errorf("got:\n%s", text)
			}
		})
	}
}

func TestAResourceWithARandomNameCanBeRemoved(t *testing.T) {
	need(t, "helm")
	random := resource("ConfigMap", "n{{ randNumeric 12 }}")
	r := newRepository(t, chart("cart", random+claim("n{{ randNumeric 12 }}"), "").with(files{"app.yaml": application("cart", "cart")}))
	r.write(files{"cart/templates/all.yaml": random})
	if report := r.diff(project.Config{}, "HEAD", ""); len(report.Resources) != 1 || gates(report) != losesWorkloads {
		t.Error(written(t, report.WriteText))
	}
}

func TestARootMayDeployItselfFromATag(t *testing.T) {
	need(t, "kustomize")
	root := setOf("root", "sets", append(withSettings("targetRevision: v1"), "apps/{{app}}", "{{app}}")...)
	r := newRepository(t, services.with(files{"sets/kustomization.yaml": "resources: [root.yaml, shop.yaml]", "sets/root.yaml": root, "sets/shop.yaml": setOf("shop", "cart till")}))
	r.git("tag", "v1")
	for _, step := range []struct {
		edit files
		want string
	}{
		{files{"sets/shop.yaml": setOf("shop", "cart")}, ""},
		{files{"apps/till/claim.yaml": claim("other")}, "till-data:deleted; other:create"},
		{files{"sets/root.yaml": strings.Replace(root, "Revision: v1", "Revision: v2", 1)}, "other:deleted; shop:update spec.generators[0].list.elements=[map[app:cart] map[app:till]]>[map[app:cart]]"},
	} {
		r.git("tag", "-f", "v2")
		r.commit(step.edit)
		if report := r.diff(project.Config{}, "HEAD~", ""); fates(report) != step.want || report.Failed() {
			t.Errorf("got %s, want %s\n%s", fates(report), step.want, written(t, report.WriteText))
		}
	}
}

func TestAFileThatIsOnlyTouchedIsNoChange(t *testing.T) {
	r := newRepository(t, services)
	index := filepath.Join(r.dir, ".git", "index")
	before, _ := os.ReadFile(index)
	if err := os.Chtimes(filepath.Join(r.dir, "apps/cart/claim.yaml"), time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	r.write(files{"apps/new/claim.yaml": claim("new")})
	report := r.diff(project.Config{}, "HEAD", "")
	if len(report.Unknown) != 1 || report.Unknown[0].File != "apps/new/claim.yaml" {
		t.Error(written(t, report.WriteText))
	}
	if after, err := os.ReadFile(index); err != nil || !slices.Equal(before, after) {
		t.Errorf("the index has changed: %v", err)
	}
}

func TestLineEndsCountAsTheyWouldBeCommitted(t *testing.T) {
	need(t, "kustomize")
	for reason, test := range map[string]struct {
		autocrlf, attributes, committed string
		differs                         bool
	}{
		"Git converts all text":           {autocrlf: "true", committed: "a\n"},
		"an attribute converts this file": {attributes: "*.conf text eol=crlf", committed: "a\n"},
		"it was committed so":             {autocrlf: "true", committed: "a\r\n"},
		"nothing converts it":             {committed: "a\n", differs: true},
		"an attribute exempts it":         {autocrlf: "true", attributes: "*.conf -text", committed: "a\n", differs: true},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRepository(t, files{
				"app.yaml": application("cart", "cart"), ".gitattributes": test.attributes,
				"cart/kustomization.yaml": "configMapGenerator: [{name: a, files: [a.conf]}]", "cart/a.conf": test.committed,
			})
			r.git("config", "core.autocrlf", cmp.Or(test.autocrlf, "false"))
			r.write(files{"cart/a.conf": "a\r\n"})
			if report := r.diff(project.Config{}, "HEAD", ""); report.Meets(diff.AnyChange) != test.differs {
				t.Error(written(t, report.WriteText))
			}
		})
	}
}
