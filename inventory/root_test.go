package inventory_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/inventory"
)

func TestARootIsWhatNothingElseDeploys(t *testing.T) {
	checkTrees(t, []treeCase{{
		name:  "manifests with no parent",
		files: files{"a.yaml": application("a", "web"), "b.yaml": set("b", oneRow, "web")},
		want:  "a.yaml(a) b.yaml(b(b-eu))",
	}, {
		name:  "a parent that is found after its children",
		files: files{"apps/a.yaml": application("a", "sets"), "sets/b.yaml": set("b", oneRow, "web"), "z.yaml": application("root", "apps")},
		want:  "z.yaml(root(a(b(b-eu))))",
	}, {
		name:  "a set as the parent",
		files: files{"apps/eu/a.yaml": application("a", "web"), "z.yaml": set("root", oneRow, "apps/{{name}}")},
		want:  "z.yaml(root(root-eu(a)))",
	}, {
		name:  "a subfolder that the parent does not read",
		files: files{"apps/a.yaml": application("a", "web"), "apps/old/b.yaml": application("b", "web"), "root.yaml": application("root", "apps")},
		want:  "apps/old/b.yaml(b) root.yaml(root(a))",
	}, {
		name:  "a file that it excludes",
		files: files{"apps/a.yaml": application("a", "web"), "apps/b.yaml": application("b", "web"), "root.yaml": application("root", "apps, directory: {exclude: b.yaml}")},
		want:  "root.yaml(root(a))",
	}, {
		name:  "a subfolder that it excludes and would not read",
		files: files{"apps/a.yaml": application("a", "web"), "apps/old/b.yaml": application("b", "web"), "root.yaml": application("root", "apps, directory: {exclude: 'old/*'}")},
		want:  "root.yaml(root(a))",
	}, {
		name:  "a set in such a subfolder",
		files: files{"apps/a.yaml": application("a", "web"), "apps/old/b.yaml": set("b", oneRow, "web"), "root.yaml": application("root", "apps, directory: {exclude: 'old/*'}")},
		want:  "root.yaml(root(a))",
	}, {
		name:  "but a set that it excludes alone is applied by hand",
		files: files{"apps/a.yaml": application("a", "web"), "apps/b.yaml": set("b", oneRow, "web"), "root.yaml": application("root", "apps, directory: {exclude: b.yaml}")},
		want:  "apps/b.yaml(b(b-eu)) root.yaml(root(a))",
	}, {
		name: "unless what it excludes is a parent too",
		files: files{
			"apps/a.yaml": application("a", "web"), "apps/b.yaml": application("b", "more"), "more/c.yaml": application("c", "web"),
			"root.yaml": application("root", "apps, directory: {exclude: b.yaml}"),
		},
		want: "apps/b.yaml(b(c)) root.yaml(root(a))",
	}, {
		name:  "a subfolder that it reads",
		files: files{"apps/old/b.yaml": application("b", "web"), "root.yaml": application("root", "apps, directory: {recurse: true}")},
		want:  "root.yaml(root(b))",
	}, {
		name:  "the copy that a child was first applied from",
		files: files{"apps/a.yaml": application("a", "web"), "first/a.yaml": application("a", "web"), "root.yaml": application("root", "apps")},
		want:  "root.yaml(root(a))",
	}, {
		name:  "the paths of the project file",
		files: files{".appset.yaml": "version: 1\npaths: [root.yaml]", "apps/a.yaml": application("a", "web"), "b.yaml": application("b", "web"), "root.yaml": application("root", "apps")},
		want:  "root.yaml(root(a))",
	}})
}

func TestARootMayDeployItself(t *testing.T) {
	withNoNamespace := strings.NewReplacer("{name: root, namespace: argocd}", "{name: root}", "{name: shop, namespace: argocd}", "{name: shop}").Replace
	checkTrees(t, []treeCase{{
		name:  "with a set beside it",
		files: files{"d/root.yaml": application("root", "d"), "d/set.yaml": set("shop", oneRow, "web")},
		want:  "d/root.yaml(root(root= shop(shop-eu)))",
	}, {
		name:  "with no namespaces",
		files: files{"d/root.yaml": withNoNamespace(application("root", "d")), "d/set.yaml": withNoNamespace(set("shop", oneRow, "web"))},
		want:  "d/root.yaml(root(root= shop(shop-eu)))",
	}, {
		name:  "and then a copy elsewhere is no root",
		files: files{"first.yaml": application("root", "d"), "d/root.yaml": application("root", "d"), "d/a.yaml": application("a", "web")},
		want:  "d/root.yaml(root(a root=))",
	}, {
		name:  "in each cluster, under one name",
		files: files{"eu/root.yaml": application("root", "eu"), "eu/a.yaml": application("a", "web"), "us/root.yaml": application("root", "us"), "us/b.yaml": application("b", "web")},
		want:  "eu/root.yaml(root(a root=)) us/root.yaml(root(b root=))",
	}, {
		name:  "as a set",
		files: files{"d/root.yaml": set("root", oneRow, "d"), "d/a.yaml": application("a", "web")},
		want:  "d/root.yaml(root(root-eu(a root=)))",
	}, {
		name:  "but a longer circle gets a notice",
		files: files{"a/b.yaml": application("b", "b"), "b/a.yaml": application("a", "a")},
		want:  "a/b.yaml(b(a(b=)))",
		codes: []diag.Code{diag.Circle},
	}})
}

func TestOverlaysAndCharts(t *testing.T) {
	const chart = "{apiVersion: v2, name: apps, version: 1.0.0}"
	escapedSet := strings.Replace(set("shop", oneRow, "web"), "{{name}}", "{{`{{name}}`}}", 1)
	checkTrees(t, []treeCase{{
		name: "an overlay as the root", needs: "kustomize",
		files: files{
			"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": application("a", "web"),
			"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-",
		},
		want: "prod(prod-a)",
	}, {
		name: "an overlay below a parent", needs: "kustomize",
		files: files{"root.yaml": application("root", "apps"), "apps/kustomization.yaml": "resources: [b.yaml]", "apps/b.yaml": set("b", oneRow, "web")},
		want:  "root.yaml(root(b(b-eu)))",
	}, {
		name:  "an Application that lies in the overlay which it deploys",
		files: files{"web/kustomization.yaml": "resources: [settings.yaml]", "web/app.yaml": application("web", "web")},
		want:  "web/app.yaml(web)",
	}, {
		name: "a root that lies in the overlay which its child deploys",
		files: files{
			"argocd/kustomization.yaml": "resources: [../web/settings.yaml]", "argocd/root.yaml": application("root", "argocd/apps"),
			"argocd/apps/argocd.yaml": application("argocd", "argocd"),
		},
		want: "argocd/root.yaml(root(argocd))",
	}, {
		name:  "an Application beside an overlay of workloads",
		files: files{"web/kustomization.yaml": "resources: [settings.yaml]", "web/app.yaml": application("other", "other"), "other/README": ""},
		want:  "web/app.yaml(other)",
	}, {
		name:  "unless it has been commented out",
		files: files{"web/kustomization.yaml": "resources:\n- settings.yaml\n# - app.yaml", "web/app.yaml": application("other", "other")},
	}, {
		name:  "which takes its whole name",
		files: files{"web/kustomization.yaml": "resources:\n- settings.yaml\n# - webapp.yaml\n# See app.yaml.", "web/app.yaml": application("other", "other"), "other/README": ""},
		want:  "web/app.yaml(other)",
	}, {
		name: "an Application beside an overlay of others", needs: "kustomize",
		files: files{"apps/kustomization.yaml": "resources: [a.yaml]", "apps/a.yaml": application("a", "web"), "apps/b.yaml": application("b", "web")},
		want:  "apps(a)",
	}, {
		name: "a set beside the overlay that installs Argo CD", needs: "kustomize",
		files: files{"argocd/kustomization.yaml": "resources: ['https://example.com/argo-cd/install.yaml']", "argocd/root.yaml": set("root", oneRow, "web")},
		want:  "argocd/root.yaml(root(root-eu))",
	}, {
		name: "a chart that takes its sets from its files", needs: "helm",
		files: files{"apps/Chart.yaml": chart, "apps/templates/set.yaml": `{{ .Files.Get "set.txt" }}`, "apps/set.txt": set("shop", oneRow, "web")},
		want:  "apps?passed-over",
		codes: []diag.Code{diag.PassedOver},
	}, {
		name: "a chart that nothing deploys", needs: "helm",
		files: files{"apps/Chart.yaml": chart, "apps/values.yaml": "name: default", "apps/templates/app.yaml": application("'{{ .Values.name }}'", "web")},
		want:  "apps?passed-over(default)",
	}, {
		name: "a chart that deploys itself", needs: "helm",
		files: files{
			"apps/Chart.yaml": chart, "apps/values.yaml": "name: default", "apps/templates/app.yaml": application("'{{ .Values.name }}'", "web"),
			"apps/templates/root.yaml": application("root", "apps, helm: {valuesObject: {name: given}}"),
		},
		want: "apps(root(given root=))",
	}, {
		name: "a chart of sets that nothing deploys", needs: "helm",
		files: files{"apps/Chart.yaml": chart, "apps/templates/set.yaml": escapedSet},
		want:  "apps?passed-over",
		codes: []diag.Code{diag.PassedOver},
	}, {
		name: "a chart of sets that deploys itself", needs: "helm",
		files: files{"apps/Chart.yaml": chart, "apps/templates/root.yaml": application("root", "apps"), "apps/templates/set.yaml": escapedSet},
		want:  "apps(root(root= shop(shop-eu)))",
	}, {
		name: "a chart with its parent's values", needs: "helm",
		files: files{
			"root.yaml": application("root", "apps, helm: {valuesObject: {name: given}}"), "apps/Chart.yaml": chart,
			"apps/values.yaml": "name: default", "apps/templates/app.yaml": application("'{{ .Values.name }}'", "web"),
		},
		want: "root.yaml(root(given))",
	}})
}

func TestWhatAParentsKustomizationDoesNotListIsNotDeployed(t *testing.T) {
	inv := files{
		"root.yaml": application("root", "web"), "web/kustomization.yaml": "resources: [settings.yaml]", "web/old.yaml": set("old", oneRow, "web"),
	}.tree(t)
	wantSketch(t, inv, "root.yaml(root)")
	if !slices.Equal(inv.NotDeployed, []string{"web/old.yaml"}) {
		t.Errorf("got %q", inv.NotDeployed)
	}
}

func TestWhatLeftItsParentDoesNotBecomeARoot(t *testing.T) {
	root, shop := application("root", "apps"), set("shop", oneRow, "web")
	base := files{"root.yaml": root, "apps/settings.yaml": settingsMap, "apps/shop.yaml": shop}.tree(t)
	for name, c := range map[string]struct {
		head files
		want string
	}{
		"it moves":         {files{"root.yaml": root, "apps/settings.yaml": settingsMap, "old/shop.yaml": shop}, "root.yaml(root)"},
		"it is excluded":   {files{"root.yaml": application("root", "apps, directory: {exclude: shop.yaml}"), "apps/shop.yaml": shop}, "root.yaml(root)"},
		"its parent goes":  {files{"apps/shop.yaml": shop}, ""},
		"another is added": {files{"root.yaml": root, "apps/shop.yaml": shop, "z.yaml": application("z", "web")}, "root.yaml(root(shop(shop-eu))) z.yaml(z)"},
	} {
		t.Run(name, func(t *testing.T) {
			wantSketch(t, c.head.build(t, inventory.Options{Depth: inventory.Tree, Base: func() *inventory.Inventory { return base }}), c.want)
		})
	}
}

func TestARootThatDeployedItselfIsNotGoneOnceItIsBroken(t *testing.T) {
	repository := files{"d/root.yaml": application("root", "d"), "d/shop.yaml": set("shop", oneRow, "web")}
	base := repository.tree(t)
	repository["d/root.yaml"] += "  syncPolicy: ["
	head := repository.build(t, inventory.Options{Depth: inventory.Tree, Base: func() *inventory.Inventory { return base }})
	wantSketch(t, head, "d/root.yaml(root?broken)")
}
