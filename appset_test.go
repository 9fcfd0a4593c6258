package appset_test

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/params"
)

func codes(err error) (all []diag.Code) {
	for _, d := range diag.All(err) {
		all = append(all, d.Code)
	}
	return all
}

func errorOf[T any](_ T, err error) error { return err }

func TestWrongCalls(t *testing.T) {
	ctx, two := t.Context(), slices.Concat(manifestOf("{}"), []byte("---\n"), manifestOf("{}"))
	both := setWithNote("")
	both.Spec.Template.Spec.Extra = params.Map{"project": "other"}
	for name, test := range map[string]struct {
		err  error
		want diag.Code
	}{
		"a nil set to Generate":   {errorOf(appset.Generate(ctx, nil)), diag.NoApplicationSet},
		"a nil set to Merge":      {errorOf(appset.Merge(nil, api.Template{}).Render(nil, appset.AsWritten)), diag.NoApplicationSet},
		"a zero Template":         {errorOf(new(appset.Template).Render(nil, appset.AsWritten)), diag.NoApplicationSet},
		"an unknown mode":         {errorOf(appset.Merge(setWithNote(""), api.Template{}).Render(nil, 9)), diag.Other},
		"a row that is no data":   {errorOf(appset.Merge(setWithNote(""), api.Template{}).Render(params.Map{"a": t.Name}, 0)), diag.WrongType},
		"a field and its Extra":   {errorOf(appset.Generate(ctx, both)), diag.WrongType},
		"no generators":           {errorOf(appset.Generate(ctx, parseSpec("{}"))), diag.Generator},
		"a nil Application":       {appset.Validate(nil), diag.Invalid},
		"two sets to Parse":       {errorOf(appset.Parse("f", two)), diag.WrongType},
		"a miscased kind":         {errorOf(appset.ParseAll("f", []byte("kind: Applicationset"))), diag.WrongType},
		"an empty parameter file": {errorOf(appset.ParseRows("f", []byte("# none\n"))), diag.WrongType},
		"a row that is a scalar":  {errorOf(appset.ParseRows("f", []byte("[a]"))), diag.WrongType},
		"nil to From":             {errorOf(appset.From(nil)), diag.NoApplicationSet},
		"another kind to From":    {errorOf(appset.From(params.Map{"kind": "Secret"})), diag.NoApplicationSet},
		"no CRD":                  {errorOf(appset.CRDTarget("f", []byte("kind: Secret"))), diag.WrongType},
		"no release":              {errorOf(appset.ReleaseTarget("latest")), diag.Other},
		"no pointer to Into":      {appset.Into(&api.Application{}, params.Map{}), diag.Other},
	} {
		if got := codes(test.err); !slices.Equal(got, []diag.Code{test.want}) {
			t.Errorf("%s: got %v (%v), want %s", name, got, test.err, test.want)
		}
	}
}

func TestParseAllKeepsTheGoodSets(t *testing.T) {
	bad := append(manifestOf("goTemplate: maybe"), "---\n"...)
	file := slices.Concat(bad, bad, []byte("kind: Other\nkey: {[a]: b}\n---\n"), manifestOf("templatePatch: kept"))
	sets, err := appset.ParseAll("f", file)
	if len(sets) != 1 || sets[0].Spec.TemplatePatch != "kept" || !slices.Equal(codes(err), []diag.Code{diag.WrongType, diag.WrongType}) {
		t.Errorf("got %v and the error %v", sets, err)
	}
}

func TestFromAndInto(t *testing.T) {
	set := parseSpec(meddling)
	set.Spec.Generators[0].Matrix.Generators[1].List.Elements = []params.Map{{"name": "a", "own": 1}}
	object := decodeJSON(t, jsonOf(set)).(params.Map)
	for _, other := range []any{set, *set, object, &unstructured.Unstructured{Object: object}, unstructured.Unstructured{Object: object}} {
		if got := jsonOf(must(appset.From(other))); got != jsonOf(set) {
			t.Errorf("from a %T: got %s", other, got)
		}
	}

	app := must(appset.Generate(t.Context(), set))[0].Application
	want := jsonOf(app)
	for _, target := range []any{&params.Map{"stale": 1}, &unstructured.Unstructured{}, &api.Application{Extra: params.Map{"stale": 1}}} {
		if err := appset.Into(app, target); err != nil || strings.TrimSpace(jsonOf(target)) != want {
			t.Errorf("into a %T: got %s and the error %v", target, jsonOf(target), err)
		}
		if copied, ok := target.(*params.Map); ok {
			clear(valueAt(*copied, "spec.source.helm.valuesObject").(params.Map))
		}
	}
	if jsonOf(app) != want {
		t.Error("the Application shares memory with its copy")
	}
}

func TestATemplateSharesNoMemoryWithItsSet(t *testing.T) {
	set := parseSpec(`
generators: [{list: {template: {spec: {project: '', source: null, revisionHistoryLimit: '{{n}}'}}}}]
template: {spec: {project: p, source: {repoURL: r}}}`)
	template := appset.Merge(set, set.Spec.Generators[0].Template())
	set.Spec.Template.Spec.Project = "changed later"
	app := must(template.Render(params.Map{"n": "3"}, appset.AsWritten))
	if got, want := jsonOf(app.Spec), `{"project":"p","revisionHistoryLimit":3}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATemplateWarnsOfItselfOnceAndFailsEachTime(t *testing.T) {
	set := parseSpec("generators: [{list: {template: {spec: {projet: a}}}}]\ntemplate: {metadata: {name: '{{a}}'}}")
	var warnings []string
	template := appset.Merge(set, set.Spec.Generators[0].Template(), appset.WithWarnings(func(d *diag.Diagnostic) {
		warnings = append(warnings, d.Position.String()+" "+d.Field)
	}))
	strict := appset.Merge(set, set.Spec.Generators[0].Template(), appset.WithStrict())
	for range 2 {
		must(template.Render(params.Map{"a": "b"}, appset.AsWritten))
		if app, err := strict.Render(params.Map{"a": "b"}, appset.AsWritten); app != nil || err == nil {
			t.Errorf("with WithStrict: got %v and the error %v", app, err)
		}
	}
	if want := []string{"appset.yaml:3:42 spec.generators[0].list.template.spec.projet"}; !slices.Equal(warnings, want) {
		t.Errorf("got %q, want %q", warnings, want)
	}
}

func TestRenderTakesOrdinaryGoValues(t *testing.T) {
	type name string
	row := params.Map{"name": name("a"), "n": uint8(3), "list": []int{1, 2}, "map": map[string][]string{"k": {"v"}}, "when": time.Unix(0, 0).UTC()}
	for mode, text := range map[appset.Mode]string{
		appset.Placeholders: "{{name}} {{n}} {{list.1}} {{map.k.0}} {{when}}",
		appset.GoTemplate:   "{{ .name }} {{ .n }} {{ index .list 1 }} {{ first .map.k }} {{ .when }}",
	} {
		app := must(appset.Merge(setWithNote(text), api.Template{}).Render(row, mode))
		if got, want := app.Annotations["note"], "a 3 2 v 1970-01-01T00:00:00Z"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAGeneratorOfTheCallersOwn(t *testing.T) {
	set := parseSpec(`
goTemplate: true
generators:
- matrix:
    generators:
    - list: {elements: [{team: red}, {team: blue}]}
    - inventory: {team: '{{ .team }}', values: {name: '{{ .team }}-{{ .host }}'}}
      selector: {matchLabels: {up: 'true'}}
- inventory: {team: green, values: {name: '{{ .host }}'}, template: {spec: {project: own}}}
template: {metadata: {name: '{{ .values.name }}'}, spec: {` + wholeSpec + `}}`)
	var teams []any
	inventory := generator.Func(func(_ context.Context, request generator.Request) ([]generator.Row, error) {
		teams = append(teams, valueAt(request.Spec.Extra, request.Kind+".team"))
		return []generator.Row{{Params: params.Map{"host": "a", "up": true}}, {Params: params.Map{"host": "b"}, Source: "host b"}}, nil
	})

	var got []string
	for _, result := range must(appset.Generate(t.Context(), set, appset.WithGenerator("inventory", inventory))) {
		got = append(got, result.Application.Name+" "+result.Application.Spec.Project+" "+result.Source)
	}
	want := []string{
		"red-a p generators[0].matrix.generators[0].list.elements[0] × generators[0].matrix.generators[1].inventory[0]",
		"blue-a p generators[0].matrix.generators[0].list.elements[1] × generators[0].matrix.generators[1].inventory[0]",
		"a own generators[1].inventory[0]",
		"b own host b",
	}
	if diff := cmp.Diff([]any{want, []any{"red", "blue", "green"}}, []any{got, teams}); diff != "" {
		t.Error(diff)
	}
}

func TestAnOutageIsToldFromABadManifest(t *testing.T) {
	outage, calls := errors.New("the server is down"), 0
	set := parseSpec(`
generators:
- matrix:
    generators:
    - list: {elements: [{a: b}, {a: c}]}
    - git: {repoURL: 'https://example.com/{{a}}', files: [{path: a}]}
- list: {elements: [{a: good}]}
template: {metadata: {name: '{{a}}'}, spec: {` + wholeSpec + `}}`)
	results, err := appset.Generate(t.Context(), set, appset.WithRepos(func(context.Context, string, string) (fs.FS, error) {
		calls++
		return fstest.MapFS{}, outage
	}))
	if !errors.Is(err, outage) || !slices.Equal(codes(err), []diag.Code{diag.Input}) || len(results) != 1 || calls != 1 {
		t.Errorf("after %d calls: got %v and the error %v", calls, results, err)
	}
}

func TestCRDTarget(t *testing.T) {
	const schema = `{openAPIV3Schema: {properties: {spec: {properties: {project: {}, destination: {x-kubernetes-preserve-unknown-fields: true},
    future: {items: {properties: {kept: {}}}}, source: {properties: {repoURL: {}, helm: {properties: {}}}}}}}}}`
	app := must(appset.Merge(parseSpec(`template: {metadata: {name: a}, spec: {project: p, destination: {name: d},
    future: [{kept: 1, lost: 2}], source: {repoURL: r, helm: {skipCrds: true}}}}`), api.Template{}).Render(params.Map{"a": 1}, 0))
	for _, holder := range []string{"versions: [{name: v1alpha1, schema: " + schema + "}]", "validation: " + schema} {
		target := must(appset.CRDTarget("crd.yaml", []byte("kind: CustomResourceDefinition\nspec:\n  names: {kind: Application}\n  "+holder)))
		var got []string
		for _, d := range diag.All(appset.Validate(app, appset.WithTarget(target))) {
			got = append(got, d.Field)
		}
		if want := []string{"spec.source.helm.skipCrds", "spec.future[0].lost"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRequeueAfter(t *testing.T) {
	for generators, want := range map[string]time.Duration{
		"[{list: {}}, {clusters: {}}]": 0,
		"[{git: {}}, {plugin: {}}]":    3 * time.Minute,
		"[{oci: {}}]":                  3 * time.Minute,
		"[{pullRequest: {}}]":          30 * time.Minute,
		"[{git: {requeueAfterSeconds: 0}}, {scmProvider: {requeueAfterSeconds: 7200}}]":                      2 * time.Hour,
		"[{merge: {generators: [{git: {}}, {matrix: {generators: [{plugin: {requeueAfterSeconds: 5}}]}}]}}]": 5 * time.Second,
	} {
		if got := appset.RequeueAfter(parseSpec("generators: " + generators)); got != want {
			t.Errorf("%s: got %v, want %v", generators, got, want)
		}
	}
}

// Argo CD fails to read this YAML, so it is no case for testdata, which export must match.
func TestHalfACharacterInAMatrixChildIsReplaced(t *testing.T) {
	groups, err := appset.Rows(t.Context(), parseSpec(`{goTemplate: true, generators: [{matrix: {generators: [
		{list: {elements: [{size: größe}]}},
		{list: {elementsYaml: '[{cut: "{{ trunc 3 .size }}"}]'}}]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := groups[0].Rows[0].Params["cut"]; got != "gr\uFFFD" {
		t.Errorf("got %q", got)
	}
}
