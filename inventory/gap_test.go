package inventory_test

import (
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project"
)

func TestWhatCannotBeReadIsAGapAndHidesNothingElse(t *testing.T) {
	checkTrees(t, []treeCase{{
		name:  "a remote chart",
		files: files{"a.yaml": applicationOf("a", "source: "+remoteChart, "in-cluster") + application("b", "web")},
		want:  "a.yaml(a?not-here b)",
	}, {
		name: "a remote chart beside a folder of sets",
		files: files{
			"a.yaml":      applicationOf("a", "sources: ["+remoteChart+", {repoURL: "+shopURL+", path: sets}]", "in-cluster"),
			"sets/b.yaml": set("b", oneRow, "web"),
		},
		want: "a.yaml(a?not-here(b(b-eu)))",
	}, {
		name:  "a plugin",
		files: files{"a.yaml": application("a", "web, plugin: {name: sops}")},
		want:  "a.yaml(a?plugin)",
	}, {
		name:  "a broken file beside a set",
		files: files{"root.yaml": application("root", "sets"), "sets/b.yaml": set("b", oneRow, "web"), "sets/broken.yaml": "apiVersion: v1\nkind: Service\nmetadata: ["},
		want:  "root.yaml(root?broken(b(b-eu)))",
	}, {
		name:  "a set with no clusters",
		files: files{"a.yaml": set("a", remoteClusters, "web") + set("b", oneRow, "web")},
		want:  "a.yaml(a?not-here b(b-eu))",
		codes: []diag.Code{diag.MissingInput},
	}, {
		name:  "a skipped set",
		files: files{".appset.yaml": "version: 1\nskip: [a]", "a.yaml": set("a", oneRow, "web") + set("b", oneRow, "web")},
		want:  "a.yaml(a?skipped b(b-eu))",
		codes: []diag.Code{diag.PassedOver},
	}, {
		name: "other languages",
		files: files{
			"a.yaml": application("a", "web"), "b.tf": `manifest = { "kind" = "ApplicationSet" }`, "c.tf": `# resource "argocd_application" "c" {}`,
			"d.cue": "apiVersion: \"argoproj.io/v1alpha1\"\nkind: \"Application\"", "e.cue": "apiVersion: \"core.oam.dev/v1\"\nkind: \"Application\"",
			"crd.cue": "names: kind: \"ApplicationSet\"\nschema: openAPIV3Schema: {}",
		},
		want: "a.yaml(a) b.tf?other-language d.cue?other-language",
	}, {
		name: "Jsonnet that a parent deploys",
		files: files{
			"a.yaml": application("a", "apps"), "apps/all.jsonnet": "(import '../b.libsonnet')",
			"b.libsonnet": "{apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata: {name: 'b'}, spec: " +
				"{project: 'default', source: {repoURL: '" + shopURL + "', path: 'web'}, destination: {name: 'in-cluster'}}}",
		},
		want: "a.yaml(a(b))",
	}, {
		name:  "an Application with no project",
		files: files{"a.yaml": strings.Replace(application("a", "web"), "  project: default\n", "", 1)},
		want:  "a.yaml(a?passed-over)",
	}})
}

func TestAGapKnowsItsInputs(t *testing.T) {
	for name, manifest := range map[string]string{
		"a plugin":               application("a", "apps/cart, plugin: {name: sops}"),
		"a set with no clusters": set("a", remoteClusters, "apps/{{name}}"),
		"a fork":                 strings.Replace(application("a", "apps/cart"), shopURL, "https://git.example.com/fork.git", 1),
	} {
		t.Run(name, func(t *testing.T) {
			inputsAfter := func(change files) string {
				repository := files{"a.yaml": manifest, "apps/cart/settings.yaml": settingsMap}
				maps.Copy(repository, change)
				return find(t, repository.tree(t), "a").Gap.Inputs
			}
			before := inputsAfter(nil)
			if before == "" || inputsAfter(files{"web/more.yaml": settingsMap}) != before {
				t.Error("a change elsewhere touches the gap")
			}
			if inputsAfter(files{"apps/cart/more.yaml": settingsMap}) == before {
				t.Error("a change to what it deploys does not touch the gap")
			}
		})
	}
}

func TestTerraformHidesApplicationsUnlessItDeploysOnlyRoots(t *testing.T) {
	for path, want := range map[string]int{"apps": 0, "web": 1, "${var.path}": 1} {
		inv := files{"apps/a.yaml": application("a", "web"), "main.tf": `resource "argocd_application" "root" { path = "` + path + `" }`}.tree(t)
		if _, hiding := inv.Select(inventory.Selection{}); len(hiding) != want {
			t.Errorf("%s: got %v", path, hiding)
		}
	}
}

// unreadable lists its files, and opens only its folders.
type unreadable struct{ fs.FS }

func (u unreadable) Open(name string) (fs.File, error) {
	if info, err := fs.Stat(u.FS, name); err == nil && !info.IsDir() {
		return nil, fs.ErrPermission
	}
	return u.FS.Open(name)
}

func TestAFileThatCannotBeOpenedIsAGapInAnyLanguage(t *testing.T) {
	for _, name := range []string{"a.yaml", "main.tf", "root.jsonnet"} {
		p := project.Open(t.Context(), project.Config{Dir: t.TempDir(), Files: unreadable{fstest.MapFS{name: {}}}})
		inv, err := p.Inventory(t.Context(), inventory.Options{Depth: inventory.Tree})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := sketch(inv.Roots), name+"?broken"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOneCauseInASetIsOneError(t *testing.T) {
	inv := files{"a.yaml": set("a", "{list: {elements: [{name: eu}, {name: us}]}}", "gone")}.tree(t)
	errs := inventory.GapErrors(find(t, inv, "a").Children)
	if len(errs) != 1 || len(errs[0].Rows) != 2 || errs[0].Position.File != "a.yaml" || errs[0].Position.Line != 11 {
		t.Errorf("got %v", errs)
	}
}
