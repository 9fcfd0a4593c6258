package export_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/export"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/params"
)

type exportFunc func(context.Context, *api.ApplicationSet, ...appset.Option) (*api.ApplicationSet, error)

func viaPlugin(ctx context.Context, set *api.ApplicationSet, opts ...appset.Option) (*api.ApplicationSet, error) {
	return export.ViaPlugin(ctx, set, "appset", opts...)
}

var ways = map[string]exportFunc{"Rewrite": export.Rewrite, "ViaPlugin": viaPlugin}

// A live generator may answer differently each time, which must not look like a wrong export.
func TestASuppliedGeneratorIsAskedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		set   *api.ApplicationSet
		calls int
	}{
		"with a template": {setOf(true, "{pullRequest: {github: {owner: o, repo: r}, template: {spec: {project: p}}}}", "a{{ .number }}", "x"), 1},
		"with values":     {setOf(false, "{pullRequest: {github: {owner: o, repo: r}, values: {a: '{{number}}'}}}", "a{{values.a}}", "x"), 1},
		"a plugin":        {setOf(false, "{plugin: {configMapRef: {name: p}}}", "a{{number}}", "x"), 1},
		"for each row": {
			setOf(true, "{matrix: {generators: [{list: {elements: [{r: a}, {r: b}]}}, {pullRequest: {github: {owner: o, repo: '{{ .r }}'}}}]}}", "a{{ .number }}", "x"), 2,
		},
	} {
		for way, exportSet := range ways {
			calls := 0
			changing := generator.Func(func(context.Context, generator.Request) ([]generator.Row, error) {
				calls++
				return []generator.Row{{Params: params.Map{"number": fmt.Sprint(calls)}}}, nil
			})
			_, err := exportSet(t.Context(), c.set, appset.WithGenerator("pullRequest", changing), appset.WithGenerator("plugin", changing))
			if err != nil || calls != c.calls {
				t.Errorf("%s, %s: %d calls, want %d; %v", way, name, calls, c.calls, err)
			}
		}
	}
}

func TestTarget(t *testing.T) {
	tpl := setOf(true, "{clusters: {}}", `{{ tpl "a" . }}`, "x")
	oci := setOf(true, "{oci: {repoURL: 'oci://r/a', revision: v1, directories: [{path: a}]}}", "a", "x")
	newField := setOf(true, "{clusters: {template: {spec: {source: {directory: {disableExtensionFilter: true}}}}}}", "a", "x")
	typed := setOf(true, "{clusters: {template: {spec: {revisionHistoryLimit: '{{ .n }}'}}}}", "a", "x")
	for i, c := range []struct {
		way, target string
		set         *api.ApplicationSet
		refusal     string
	}{
		{"Rewrite", "", tpl, "tpl"},
		{"Rewrite", "3.6", tpl, ""},
		{"ViaPlugin", "", tpl, ""},
		{"Rewrite", "", oci, "oci"},
		{"Rewrite", "3.6", oci, ""},
		{"ViaPlugin", "3.5", oci, "oci"},
		{"ViaPlugin", "3.6", oci, ""},
		{"Rewrite", "", newField, "disableExtensionFilter"},
		{"Rewrite", "3.6", newField, ""},
		{"ViaPlugin", "", newField, "disableExtensionFilter"},
		{"ViaPlugin", "3.6", newField, ""},
		{"Rewrite", "2.9", typed, "templatePatch"},
		{"Rewrite", "2.10", typed, ""},
		{"ViaPlugin", "2.14", typed, "3.0"},
	} {
		var opts []appset.Option
		if c.target != "" {
			opts = append(opts, appset.WithTarget(must(appset.ReleaseTarget(c.target))))
		}
		_, err := ways[c.way](t.Context(), c.set, opts...)
		if (err == nil) != (c.refusal == "") || err != nil && (!strings.Contains(err.Error(), c.refusal) || diag.All(err)[0].Code != diag.NotExportable) {
			t.Errorf("case %d, %s for %q: got %v, want a refusal with %q", i, c.way, c.target, err, c.refusal)
		}
	}
}

func TestARefusalPointsToThePlugin(t *testing.T) {
	_, err := export.Rewrite(t.Context(), setOf(true, "{clusters: {}}", "a", "x", "stringTemplate: 'spec: {}'"))
	if err == nil || !strings.Contains(err.Error(), "--via-plugin") {
		t.Errorf("got %v", err)
	}
}

func TestAPatternThatMatchesAFolderGetsAHintThatWorks(t *testing.T) {
	repos := appset.WithRepos(func(context.Context, string, string) (fs.FS, error) {
		return fstest.MapFS{"apps/cart.yaml": {Data: []byte("svc: cart")}, "apps/old/notes.txt": {}}, nil
	})
	for way, exportSet := range ways {
		exportWith := func(pattern string) error {
			set := setOf(true, "{git: {repoURL: u, revision: HEAD, files: [{path: '"+pattern+"'}]}}", "{{ .svc }}", "x")
			_, err := exportSet(t.Context(), set, repos, appset.WithNewGlobbing())
			return err
		}
		const want = "this one matches apps/old; write a pattern that matches only files, such as one that ends in *.yaml"
		if err := exportWith("apps/*"); len(diag.All(err)) != 1 || diag.All(err)[0].Hint != want {
			t.Errorf("%s: got %v, want the hint %q", way, err, want)
		}
		if err := exportWith("apps/*.yaml"); err != nil {
			t.Errorf("%s: following the hint gives %v", way, err)
		}
	}
}

// BenchmarkManyGenerators should show about the same time for each generator at every size.
func BenchmarkManyGenerators(b *testing.B) {
	for _, way := range []string{"Rewrite", "ViaPlugin"} {
		for _, count := range []int{10, 100, 1000} {
			generators := make([]string, count)
			for i := range generators {
				generators[i] = fmt.Sprintf("{list: {elements: [{name: a%d, history: 3}], template: {spec: {revisionHistoryLimit: '{{ add .history %[1]d }}'}}}}", i)
			}
			set := setOf(true, strings.Join(generators, "\n  - "), "{{ .name }}", "x")
			b.Run(fmt.Sprintf("%s/%d", way, count), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(ways[way](b.Context(), set))
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/generator")
			})
		}
	}
}
