package update_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/yamltest"
	"github.com/appset/appset/update"
)

// plan plans an update, and checks that the arguments stay as they were.
func plan(t *testing.T, setSpec, live, wanted string) *update.Plan {
	t.Helper()
	before, after := yamltest.Decode[api.Application](t, live), yamltest.Decode[api.Application](t, wanted)
	p, err := update.NewRules(yamltest.Decode[api.ApplicationSet](t, "spec: {"+setSpec+"}")).Plan(t.Context(), before, after)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(yamltest.Decode[api.Application](t, live), before) + cmp.Diff(yamltest.Decode[api.Application](t, wanted), after); diff != "" {
		t.Errorf("an argument has changed:\n%s", diff)
	}
	return p
}

func TestNeedsWrite(t *testing.T) {
	for _, test := range []struct {
		live, wanted string
		want         bool
	}{
		{`syncPolicy: {automated: {}}`, `syncPolicy: {automated: {prune: false}}`, false},
		{`syncPolicy: {automated: {prune: true}}`, `syncPolicy: {automated: {prune: false}}`, true},
		{`syncPolicy: {automated: {}}`, `syncPolicy: {automated: {enabled: false}}`, true},
		{`sources: [{repoURL: u}]`, `sources: [{repoURL: u, helm: {}, path: ""}]`, false},
		{`project: default`, `syncPolicy: {syncOptions: []}`, false},
		{`syncPolicy: {retry: {}}`, `syncPolicy: {retry: {limit: 0}}`, false},
		{``, `syncPolicy: {automated: {}}`, true},
		{``, `revisionHistoryLimit: 0`, true},
		{`source: {}`, `source: {plugin: {}}`, true},
		{`source: {helm: {valuesObject: {}}}`, `source: {helm: {valuesObject: {a: null}}}`, true},
		{`source: {}`, `source: {kustomize: {forceCommonLabels: true, commonAnnotationsEnvsubst: true, images: []}}`, false},
		{`source: {kustomize: {commonLabels: {a: b}}}`, `source: {kustomize: {forceCommonLabels: true, commonLabels: {a: b}}}`, true},
		{`source: {}`, `source: {kustomize: {ignoreMissingComponents: true}}`, true},
		{`source: {}`, `source: {kustomize: {commonLabels: {a: ""}}}`, true},
		{`future: 1`, `future: {a: 2}`, true},
		{``, `future: {a: 2}`, true},
	} {
		if got := plan(t, "", "spec: {"+test.live+"}", "spec: {"+test.wanted+"}").NeedsWrite(); got != test.want {
			t.Errorf("from %q to %q: got %t, want %t", test.live, test.wanted, got, test.want)
		}
	}
}

func TestTheApplicationKeepsWhatOthersOwn(t *testing.T) {
	got := plan(t, "preservedFields: {labels: [team, tier]}", `
metadata:
  resourceVersion: "7"
  labels: {team: red, stray: x}
  annotations: {argocd.argoproj.io/refresh: hard}
  finalizers: [stray, post-delete-finalizer.argocd.argoproj.io/cleanup]
spec: {project: a}
status: {health: {status: Healthy}}`, `{metadata: {labels: {team: blue, tier: web}}, spec: {project: b}}`)
	want := yamltest.Decode[api.Application](t, `
metadata:
  resourceVersion: "7"
  labels: {team: red, tier: web}
  annotations: {argocd.argoproj.io/refresh: hard}
  finalizers: [post-delete-finalizer.argocd.argoproj.io/cleanup]
spec: {project: b}
status: {health: {status: Healthy}}`)
	if diff := cmp.Diff(want, got.Application); diff != "" {
		t.Error(diff)
	}
	if want := (update.Field{Path: "metadata.labels.team", Before: "red", After: "blue"}); len(got.Preserved) != 3 || got.Preserved[2] != want {
		t.Errorf("preserved %v, want the annotation, the finalizer and %v", got.Preserved, want)
	}
}

func describe(p *update.Plan) string {
	var parts []string
	for i, fields := range [][]update.Field{p.Changed, p.Ignored, p.Lost} {
		for _, field := range fields {
			parts = append(parts, []string{"changed ", "ignored ", "lost "}[i]+field.Path)
		}
	}
	if p.Unevaluated != nil {
		parts = append(parts, fmt.Sprint("unevaluated ", p.Unevaluated))
	}
	return strings.Join(parts, "; ")
}

func TestIgnoredDifferences(t *testing.T) {
	const (
		live   = `{metadata: {name: a}, spec: {sources: [{repoURL: one, path: x}, {repoURL: two, path: x}]}}`
		first  = `{metadata: {name: a}, spec: {sources: [{repoURL: one, path: z}, {repoURL: two, path: x}]}}`
		second = `{metadata: {name: a}, spec: {sources: [{repoURL: one, path: x}, {repoURL: two, path: z}]}}`
		query  = `jqPathExpressions: ['.spec.sources[] | select(.repoURL == "one").path']`
	)
	for _, test := range []struct{ rule, wanted, want string }{
		{`jsonPointers: [/spec/sources/0/path]`, first, "ignored spec.sources[0].path"},
		{`jsonPointers: ['', /spec/sources/7, /x/y]`, first, "changed spec.sources[0].path"},
		{`name: b, ` + query, first, "changed spec.sources[0].path"},
		{`name: a, ` + query, first, "ignored spec.sources[0].path"},
		{query, second, "changed spec.sources[0].path; changed spec.sources[1].path; lost spec.sources[0].path"},
		{`jqPathExpressions: ['.spec[', '.["x" * 9]']`, first, `changed spec.sources[0].path; unevaluated [.spec[ .["x" * 9]]`},
	} {
		if got := describe(plan(t, "ignoreApplicationDifferences: [{"+test.rule+"}]", live, test.wanted)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.rule, got, test.want)
		}
	}
}

func TestAnEndedContextIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	rules := update.NewRules(yamltest.Decode[api.ApplicationSet](t, "spec: {ignoreApplicationDifferences: [{jqPathExpressions: [.spec.project]}]}"))
	_, err := rules.Plan(ctx, &api.Application{}, yamltest.Decode[api.Application](t, "spec: {project: b}"))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
