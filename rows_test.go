package appset_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/params"
)

const finishedRows = `
goTemplate: true
defaults: {env: lab, live: true}
vars: {name: '{{ .svc }}-{{ .env }}'}
when: '{{ .live }}'
generators: [{list: {elements: [{svc: cart}, {svc: till, live: false}]}}]
template: {metadata: {name: '{{ .vars.name }}'}, spec: {` + wholeSpec + `}}`

func TestRowsAreFinished(t *testing.T) {
	rows := must(appset.Rows(t.Context(), parseSpec(finishedRows)))[0].Rows
	want := params.Map{"svc": "cart", "env": "lab", "live": true, "vars": params.Map{"name": "cart-lab"}}
	if len(rows) != 1 || !cmp.Equal(rows[0].Params, want) {
		t.Errorf("got %v, want only %v", rows, want)
	}
}

func TestRenderFinishesARow(t *testing.T) {
	template := appset.Merge(parseSpec(finishedRows), api.Template{})
	for name, c := range map[string]struct {
		row  params.Map
		want string
	}{
		"a bare row":            {params.Map{"svc": "web"}, "web-lab"},
		"a row from a result":   {params.Map{"svc": "web", "vars": params.Map{"name": "web-lab"}}, "web-lab"},
		"a row with other vars": {params.Map{"svc": "web", "vars": params.Map{"name": "mine"}}, "vars of its own"},
		"a row that is dropped": {params.Map{"svc": "web", "live": false}, "when is false"},
	} {
		before := jsonOf(c.row)
		app, err := template.Render(c.row, appset.AsWritten)
		if err == nil && app.Name != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v and the error %v, want %s", name, app, err, c.want)
		}
		if errors.Is(err, appset.ErrDropped) != (c.row["live"] == false) || jsonOf(c.row) != before {
			t.Errorf("%s has become %v, with the error %v", name, c.row, err)
		}
	}
}

type versionedFS struct {
	fs.FS
	err error
}

func (v versionedFS) Commit() (string, error) { return "c0ffee", v.err }
func (v versionedFS) Digest() (string, error) { return "sha256:d1", v.err }

func TestOriginHasTheCommitOrDigest(t *testing.T) {
	unborn := errors.New("no commit yet")
	for _, c := range []struct {
		kind, key, want string
		err             error
	}{{"git", "commit", "c0ffee", nil}, {"oci", "digest", "sha256:d1", nil}, {"git", "commit", "", unborn}} {
		set := parseSpec("generators: [{" + c.kind + ": {repoURL: r, revision: v, directories: [{path: '*'}], originParam: from}}]\n" +
			"template: {metadata: {name: a, annotations: {at: '{{from." + c.key + "}}'}}, spec: {" + wholeSpec + "}}")
		results, err := appset.Generate(t.Context(), set, appset.WithRepos(func(context.Context, string, string) (fs.FS, error) {
			return versionedFS{fstest.MapFS{"cart/a": {}}, c.err}, nil
		}))
		if !errors.Is(err, c.err) || err == nil && results[0].Application.Annotations["at"] != c.want {
			t.Errorf("%+v gives %v and the error %v", c, results, err)
		}
	}
}

func TestCheckCoversTheFieldsForRows(t *testing.T) {
	const git = "generators: [{git: {repoURL: r, revision: v, files: [{path: a}], "
	for spec, field := range map[string]string{
		"generators: []\nvars: {a: '{{ if }}'}":                          "spec.vars.a",
		"generators: []\nvars: {a: '{{ .vars.b }}', b: '{{ .vars.a }}'}": "spec.vars.a",
		"generators: []\nwhen: maybe":                                    "spec.when",
		git + "}, when: '{{ nothing }}'}]":                               "spec.generators[0].when",
		git + "layers: [a, '{{ end }}']}}]":                              "spec.generators[0].git.layers[1]",
	} {
		err := appset.Check(t.Context(), parseSpec(spec+"\ngoTemplate: true\ntemplate: {metadata: {name: a}, spec: {"+wholeSpec+"}}"))
		if all := diag.All(err); len(all) != 1 || all[0].Field != field {
			t.Errorf("%s: the error is %v, want one at %s", spec, err, field)
		}
	}
}

func TestASuppliedNumberPast64Bits(t *testing.T) {
	const set = `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: shop}, spec: {goTemplate: true,
  generators: [{plugin: {configMapRef: {name: rows}}}],
  template: {metadata: {name: cart}, spec: {project: shop, destination: {name: north}, source: {repoURL: 'https://git.example.com/shop.git', path: '{{ .db.id }}'}}}}}`
	for name, c := range map[string]struct {
		row     string
		opts    []appset.Option
		isError bool
	}{
		"that is read":            {row: "db: {id: 123456789012345678901}", isError: true},
		"whose notice is allowed": {row: "db: {id: 123456789012345678901}", opts: []appset.Option{appset.WithAllow(diag.DigitsLost)}, isError: true},
		"as Argo CD":              {row: "db: {id: 123456789012345678901}", opts: []appset.Option{appset.WithArgoCD()}},
		"that is not read":        {row: "db: {id: 1, size: 123456789012345678901}"},
		"in quotes":               {row: "db: {id: '123456789012345678901'}"},
	} {
		apps, messages, err := testCase{"appset.yaml": set, "plugin.yaml": c.row}.run(t, c.opts...)
		if (err != nil) != c.isError || (len(apps) == 0) != c.isError || strings.Contains(messages, `"db.id" does not fit`) != (c.isError || c.opts != nil) {
			t.Errorf("a number %s gives %d Applications and the messages:\n%s", name, len(apps), messages)
		}
	}
}

func TestARowThatHasLostDigitsGivesNoApplication(t *testing.T) {
	const huge = "123456789012345678901"
	for name, spec := range map[string]string{
		"an element":   "generators: [{list: {elements: [{svc: cart, id: 1}, {svc: till, id: " + huge + "}]}}]",
		"an alias":     "generators: [{list: {elements: [{svc: cart, id: 1}, &till {svc: till, id: " + huge + "}, {<<: *till, svc: web}]}}]",
		"elementsYaml": "generators: [{list: {elementsYaml: '[{svc: cart, id: 1}, {svc: till, id: " + huge + "}]'}}]",
		"a default":    "defaults: {id: " + huge + "}\ngenerators: [{list: {elements: [{svc: cart, id: 1}, {svc: till}]}}]",
	} {
		for _, language := range []string{
			"goTemplate: true\ntemplate: {metadata: {name: '{{ .svc }}', annotations: {id: '{{ .id }}'}}",
			"template: {metadata: {name: '{{svc}}', annotations: {id: '{{id}}'}}",
		} {
			results, err := appset.Generate(t.Context(), parseSpec(spec+"\n"+language+", spec: {"+wholeSpec+"}}"))
			if all := diag.All(err); len(all) != 1 || all[0].Code != diag.DigitsLost {
				t.Errorf("%s: the error is %v, want one for lost digits", name, err)
			}
			if len(results) != 1 || results[0].Application.Name != "cart" {
				t.Errorf("%s with %s: got %d Applications, want only cart", name, language, len(results))
			}
		}
	}
}
