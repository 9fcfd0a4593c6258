package appset_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/appset/appset"

// layers lists the packages from the bottom up. Each imports only from the lines
// above its own. A package that is not listed belongs to the nearest one that it lies in.
var layers = []string{
	// The vocabulary, and what it is built of.
	"diag internal/slab internal/data internal/suggest internal/memo internal/genmethods internal/fielddiff internal/stall internal/yamltest",
	"internal/config internal/parallel internal/userfile",
	"params internal/repofs internal/schema internal/budget",
	"api internal/cost internal/jsonsize internal/repotree internal/yamlread",
	"generator internal/generators internal/outline",

	// The engine.
	"internal/report internal/provider",
	"internal/argocd internal/mistakes internal/target",
	"internal/layers internal/run",
	"internal/setup internal/stripped",
	"internal/askonce",
	"internal/expr internal/patch",
	"internal/model internal/plan internal/validate template",
	"internal/manifest internal/render merge",
	"internal/rows internal/preflight",
	"internal/pipeline",
	".",

	// The sources.
	"gitrepo plugin",
	"live source",

	// What the tools read and write files with.
	"internal/encode internal/spool",
	"internal/console internal/staging internal/overlay internal/clusterfile",
	"internal/outdir internal/rowtable",

	// The tools.
	"appsettest crd update internal/appproject",
	"inventory",
	"check project internal/treeview",
	"diff explain export migrate",
	"export/serve",

	// The programs. The examples use only public packages.
	"cmd/appset examples",
}

// layerOf returns the listed package that an import path belongs to, and its layer or -1.
func layerOf(importPath string) (listed string, layer int) {
	listed = path.Clean("./" + strings.TrimPrefix(importPath, module))
	for {
		layer = slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), listed) })
		if layer >= 0 || !strings.Contains(listed, "/") {
			return listed, layer
		}
		listed = path.Dir(listed)
	}
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func TestImportsGoOneWay(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		own, layer := layerOf(paths[0])
		if layer < 0 {
			t.Errorf("give %s a layer", paths[0])
			continue
		}
		for _, imported := range paths[1:] {
			other, otherLayer := layerOf(imported)
			if !strings.HasPrefix(imported, module) || other == own {
				continue
			}
			if otherLayer >= layer || own == "examples" && strings.Contains(imported, "/internal/") {
				t.Errorf("%s may not import %s", paths[0], imported)
			}
		}
	}
}

// Whoever imports the library links these, so each new one is a decision.
func TestTheLibraryLinksFewModules(t *testing.T) {
	const most = 38
	modules := slices.Compact(slices.Sorted(slices.Values(goList(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "."))))
	modules = slices.DeleteFunc(modules, func(name string) bool { return name == module })
	t.Logf("%d modules", len(modules))
	if len(modules) > most {
		t.Errorf("%d modules are more than %d: %s", len(modules), most, modules)
	}
	for _, name := range modules {
		if strings.Contains(name, "client-go") || strings.Contains(name, "argoproj") || strings.Contains(name, "cobra") {
			t.Errorf("the library links %s", name)
		}
	}
}

func TestPackageTemplateLinksNoTypesOfKubernetes(t *testing.T) {
	for _, name := range goList(t, "-deps", "./template") {
		if strings.HasPrefix(name, "k8s.io/") && name != "k8s.io/apimachinery/pkg/util/json" {
			t.Errorf("it links %s", name)
		}
	}
}
