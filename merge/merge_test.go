package merge_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/yamltest"
	"github.com/appset/appset/merge"
)

func jsonOf(value any) string {
	text, _ := json.Marshal(value) // An error shows as a text that no test wants.
	return string(text)
}

func TestTemplates(t *testing.T) {
	const main = `spec: {project: p, revisionHistoryLimit: 5, info: [{name: a}], source: {helm: {skipCrds: true, valuesObject: {a: 1}}}}`
	for partial, want := range map[string]string{
		`{}`: main,
		`spec: {project: "", destination: {}, source: {}}`:                                                      `spec: {project: p, destination: {}, revisionHistoryLimit: 5, info: [{name: a}], source: {helm: {skipCrds: true, valuesObject: {a: 1}}}}`,
		`spec: {revisionHistoryLimit: 0, info: [], source: {helm: {skipCrds: false, valuesObject: {b: null}}}}`: `spec: {project: p, revisionHistoryLimit: 0, source: {helm: {skipCrds: false, valuesObject: {b: null}}}}`,
		`spec: {source: null, info: "{{ .info }}"}`:                                                             `spec: {project: p, revisionHistoryLimit: 5, info: "{{ .info }}"}`,
	} {
		got, err := merge.Templates(*yamltest.Decode[api.Template](t, main), *yamltest.Decode[api.Template](t, partial))
		if want := yamltest.Decode[api.Template](t, want); err != nil || !api.Equal(&got, want) {
			t.Errorf("%s: got %s and the error %v, want %s", partial, jsonOf(got), err, jsonOf(want))
		}
	}
	if _, err := merge.Templates(api.Template{}, *yamltest.Decode[api.Template](t, `spec: {info: 1}`)); err == nil {
		t.Error("a number passes for a list")
	}
}

func TestTemplatesSharesNothing(t *testing.T) {
	main := yamltest.Decode[api.Template](t, `spec: {source: {helm: {valuesObject: {a: {b: 1}}}}}`)
	before := jsonOf(main)
	merged, err := merge.Templates(*main, api.Template{})
	if err != nil {
		t.Fatal(err)
	}
	clear(merged.Spec.Source.Helm.ValuesObject["a"].(map[string]any))
	if after := jsonOf(main); after != before {
		t.Errorf("the main template has changed to %s", after)
	}
}

func TestPatch(t *testing.T) {
	const original = `{metadata: {name: a, namespace: argocd, labels: {x: z}}, spec: {project: p, destination: {name: d}, source: {repoURL: r, helm: {valuesObject: {a: {b: 1}}}}}}`
	const want = `{metadata: {name: a, namespace: argocd}, spec: {project: p, destination: {name: d}, source: {repoURL: r, helm: {valuesObject: {a: {b: 1, c: 2}}}}}}`
	const patch = `{"kind": "Other", "status": {"a": 1}, "metadata": {"namespace": "other", "labels": null}, "spec": {"project": "root", "source": {"helm": {"valuesObject": {"a": {"c": 2}}}}}}`
	app := yamltest.Decode[api.Application](t, original)
	before := jsonOf(app)
	for _, text := range []string{patch, "\uFEFF" + strings.ReplaceAll(patch, `"`, "") + "\r\n"} {
		got, err := merge.Patch(app, []byte(text))
		if err != nil || jsonOf(got) != jsonOf(yamltest.Decode[api.Application](t, want)) || jsonOf(app) != before {
			t.Errorf("got %s and the error %v, and the original is %s", jsonOf(got), err, jsonOf(app))
		}
	}
	for text, want := range map[string]string{"spec:\n  info: 1": "patch:2:9", "spec: [": "patch:1", "[]": "the patch must be an object"} {
		if got, err := merge.Patch(app, []byte(text)); got != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v and the error %v, want %q", text, got, err, want)
		}
	}
}
