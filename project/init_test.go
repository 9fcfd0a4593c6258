package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/appset/appset/project"
)

// initialized runs Init in a repository of the files, and then the project.
func initialized(t *testing.T, f files) (o outcome, notes string) {
	t.Helper()
	dir := f.repository(t)
	draft, err := project.Init(t.Context(), dir)
	check(t, err)
	check(t, draft.Write())
	for _, file := range draft.Files {
		t.Logf("%s:\n%s", file.Path, file.Content)
	}
	o = run(t, project.Config{Dir: dir})
	equal(t, len(o.sets), draft.Sets)
	return o, strings.Join(draft.Notes, "\n")
}

func goSet(name, application, generator string) string {
	return set(name, application, generator) + "  goTemplate: true\n  goTemplateOptions: [missingkey=error]\n"
}

const clusterSecret = `apiVersion: v1
kind: Secret
metadata: {name: eu, labels: {argocd.argoproj.io/secret-type: cluster, env: prod}}
stringData: {name: eu, server: https://eu.example.com}
`

func TestInit(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  []string
		note  string
	}{
		"nothing to settle": {files{"a.yaml": fixed("a")}, []string{"a"}, ""},
		"clusters that fit each selector": {files{
			"a.yaml": set("a", "a-{{name}}-{{metadata.labels.example.com/tier}}", "clusters: {selector: {matchLabels: {env: prod}}}"),
			"b.yaml": goSet("b", `b-{{ .name }}-{{ index .metadata.annotations "team-name" }}`, "clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}, {key: gpu, operator: Exists}]}}"),
		}, []string{"a-in-cluster-sample", "b-sample-2-sample"}, "are invented"},
		"a selector that a list fills in": {files{
			"a.yaml": goSet("a", "{{ .env }}-{{ .name }}", "matrix: {generators: [{list: {elements: [{env: dev}, {env: prod}]}}, {clusters: {selector: {matchLabels: {env: '{{ .env }}'}}}}]}"),
		}, []string{"dev-in-cluster", "prod-sample-2"}, "are invented"},
		"a cluster that names the repository and a folder": {files{
			"a.yaml": goSet("a", "{{ .path.basename }}", "matrix: {generators: [{clusters: {}}, {git: {repoURL: '{{ .metadata.annotations.repo }}', revision: HEAD, "+
				"directories: [{path: 'envs/{{ .metadata.labels.env }}/*'}]}}]}"),
			"envs/staging/cart/f": "",
		}, []string{"cart"}, "are invented"},
		"a set that the samples do not fit": {files{
			"a.yaml":   set("a", "{{name}}", "clusters: {selector: {matchLabels: {env: dev}}}"),
			"b.yaml":   set("b", "{{name}}", "clusters: {selector: {matchLabels: {env: prod}}}"),
			"hub.yaml": set("hub", "hub", "clusters: {}"),
		}, []string{"in-cluster", "sample-2"}, "hub is skipped. It fails with the samples"},
		"the repository's own Secrets": {files{
			"a.yaml": set("a", "{{name}}", "clusters: {selector: {matchLabels: {env: prod}}}"), "clusters/eu.yaml": clusterSecret,
		}, []string{"eu"}, "the Secrets in clusters/eu.yaml"},
		"rows that pass the filters": {files{
			"a.yaml": set("a", "{{branch_slug}}-{{number}}", "pullRequest: {github: {owner: o, repo: r, labels: [preview]}, filters: [{branchMatch: '^(feat|fix)/\\d+$'}]}"),
			"b.yaml": goSet("b", "{{ .repository }}", "scmProvider: {github: {organization: o}, filters: [{repositoryMatch: '^svc-.*'}]}"),
			"c.yaml": set("c", "c-{{branch}}", "pullRequest: {github: {owner: o, repo: r}}"),
		}, []string{"feat-1-1", "svc-a", "c-sample"}, "--live"},
		"a plugin's row has what the template reads": {files{
			"a.yaml": goSet("a", "{{ .env }}-{{ .team.name }}{{ range .zones }}-{{ .id }}{{ end }}",
				"matrix: {generators: [{plugin: {configMapRef: {name: p}}}, {list: {elements: [{env: dev}]}}]}"),
		}, []string{"dev-sample-sample"}, "--plugin"},
		"a fork": {files{
			"a.yaml": set("a", "{{path.basename}}", folders("https://me:hunter2@git.example.com/upstream.git", "HEAD")), "apps/cart/f": "",
		}, []string{"cart"}, `is taken to stand for https://git.example.com/upstream.git`},
		"another repository": {files{
			"a.yaml": fixed("a") + "---\n" + set("far", "{{path.basename}}", folders("https://git.example.com/far.git", "HEAD")),
		}, []string{"a"}, "far is skipped. It cannot run here: no folder stands for the repository https://git.example.com/far.git"},
		"a placeholder for a repository": {files{
			"a.yaml": set("a", "{{path.basename}}", folders("xxx", "HEAD")),
		}, nil, "no folder stands for the repository xxx"},
		"other languages beside a manifest": {files{
			"a.yaml": fixed("a"), "b.yaml.tpl": fixed("b"), "c.jsonnet": "{kind: 'ApplicationSet'}", "d.tf": `resource "argocd_application_set" "d" {}`,
			"e.tf": `manifest = { "kind" = "ApplicationSet" }`, "README.md": fixed("f"), "g.sh": "# kind: ApplicationSet",
		}, []string{"a"}, "seems to be in b.yaml.tpl, c.jsonnet, d.tf, e.tf,"},
		"a file that another tool fills in": {files{
			"a.yaml": fixed("a"), "# [b]*: \"c\".yaml": "{% if x %}\n" + fixed("b"),
		}, []string{"a"}, "Another tool fills it in"},
		"only plain Applications": {files{"root.yaml": parent("deploy", ""), "deploy/notes.txt": ""}, nil, ""},
		"namesakes": {files{
			"apps/dev/a.yaml": fixed("a"), "apps/prod/a.yaml": fixed("a"), "infra/dev/b.yaml": fixed("b"), "infra/prod/b.yaml": fixed("b"), "c.yaml": fixed("c"),
		}, []string{"dev:a", "dev:b", "prod:a", "prod:b", "main:c"}, "2 separate installations"},
	} {
		t.Run(name, func(t *testing.T) {
			o, notes := initialized(t, c.files)
			o.gives(t, c.want...)
			if !strings.Contains(notes, c.note) || c.note == "" && notes != "" || strings.Contains(notes, "hunter2") {
				t.Errorf("want the note %q, got:\n%s", c.note, notes)
			}
		})
	}
}

func withoutProjectFile(f files) files {
	f = f.with(nil)
	delete(f, ".appset.yaml")
	return f
}

func TestInitFindsOverlays(t *testing.T) {
	need(t, "kustomize")
	url, requests := server(t)
	o, _ := initialized(t, withoutProjectFile(overlaid).with(files{
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]",
		"dev/kustomization.yaml":  "resources: [../base, " + url + "]\npatches: [{path: patch.yaml}]",
		"dev/patch.yaml":          strings.Replace(overlaid["prod/patch.yaml"], "prod", "dev", 1),
		"dev/unused.yaml":         setHead,
	}))
	o.gives(t, "dev:dev-shop", "prod:prod-shop", "main:plain").isQuiet(t)
	equal(t, requests.Load(), 0)
}

func TestInitBuildsOnlyTheParentThatListsItsChildsFiles(t *testing.T) {
	need(t, "kustomize")
	o, notes := initialized(t, files{
		"boot/kustomization.yaml": "resources: [sets/a.yaml]", "boot/sets/kustomization.yaml": "resources: [a.yaml]", "boot/sets/a.yaml": fixed("a"),
	})
	o.gives(t, "a").isQuiet(t)
	equal(t, notes, "")
}

func TestInitListsTheChartThatUsesALibrary(t *testing.T) {
	need(t, "helm")
	o, _ := initialized(t, files{
		"common/Chart.yaml":         "apiVersion: v2\nname: common\nversion: 1.0.0\ntype: library",
		"common/templates/_set.tpl": "{{ define \"set\" }}\n" + fixed("a") + "{{ end }}",
		"shop/Chart.yaml":           "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: common, version: 1.0.0, repository: 'file://../common'}]",
		"shop/templates/set.yaml":   `{{ include "set" . }}`,
	})
	o.gives(t, "a").isQuiet(t)
}

func TestInitSkipsAFileThatTheCloneLacks(t *testing.T) {
	origin := files{"a.yaml": fixed("a"), "vendor/b.yaml": fixed("b")}.repository(t)
	git(t, origin, "config", "uploadpack.allowFilter", "true")
	dir := t.TempDir()
	git(t, dir, "clone", "--sparse", "--filter=blob:none", "file://"+filepath.ToSlash(origin), ".")
	draft, err := project.Init(t.Context(), dir)
	check(t, err)
	check(t, draft.Write())
	run(t, project.Config{Dir: dir}).gives(t, "a").says(t, "vendor/b.yaml is skipped")
}

func TestSamplesAreReadEvenIfGitIgnoresThem(t *testing.T) {
	dir := files{"a.yaml": set("a", "{{name}}", "clusters: {}"), ".gitignore": ".appset/"}.repository(t)
	draft, err := project.Init(t.Context(), dir)
	check(t, err)
	check(t, draft.Write())
	run(t, project.Config{Dir: dir}).gives(t, "in-cluster")

	// A link there gives no way to other ignored files.
	sample := filepath.Join(dir, ".appset", "clusters.yaml")
	check(t, os.Rename(sample, filepath.Join(dir, ".git", "secret")))
	if os.Symlink("../.git/secret", sample) == nil {
		run(t, project.Config{Dir: dir}).fails(t, "what Git ignores is not read")
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	dir := files{"a.yaml": set("a", "{{name}}", "clusters: {}"), ".appset/clusters.yaml": "mine"}.folder(t)
	draft, err := project.Init(t.Context(), dir)
	check(t, err)
	files{".appset.yaml": "written meanwhile"}.writeTo(t, dir)
	if draft.Write() == nil {
		t.Error("Write succeeded")
	}
	samples, err := filepath.Glob(filepath.Join(dir, ".appset", "*"))
	check(t, err)
	equal(t, len(samples), 1)
	for name, want := range (files{".appset.yaml": "written meanwhile", ".appset/clusters.yaml": "mine"}) {
		got, err := os.ReadFile(filepath.Join(dir, name))
		check(t, err)
		equal(t, string(got), want)
	}
}

func TestInitReportsAMistakeAndDoesNotSkipIt(t *testing.T) {
	for text, want := range map[string]string{goSet("a", "{{ .metada.labels.env }}", "clusters: {}"): `did you mean "metadata"`, set("a", "x", "list: 7"): "a.yaml:7:"} {
		draft, err := project.Init(t.Context(), files{"a.yaml": text}.repository(t))
		check(t, err)
		if file := draft.Files[len(draft.Files)-1].Content; strings.Contains(string(file), "skip:") || len(draft.Mistakes) != 1 || !strings.Contains(draft.Mistakes[0].Error(), want) {
			t.Errorf("got the mistakes %v, and:\n%s", draft.Mistakes, file)
		}
	}
}

func TestInitCopiesTheSettingsThatTheRepositoryShows(t *testing.T) {
	const withAddition = "  syncPolicy: {preserveResourcesOnDeletion: '{{a}}'}\n"
	chartAt := func(version string) string {
		return "chart: argo-cd\nrepoURL: https://charts.example.com\ntargetRevision: " + version + "\n"
	}
	for _, c := range []struct {
		more       files
		has, lacks string
	}{
		{nil, "\nargocd: true\n", "controllerPolicy"},
		{files{"b.yaml": set("b", "b", "list: {elements: [{a: 'true'}]}") + withAddition}, "version: 1", "argocd: true"},
		{files{"cm.yaml": "data:\n  kustomize.buildOptions: --enable-helm # for the charts\n"}, `kustomizeBuildOptions: "--enable-helm"`, "for the charts"},
		{files{"cm.yaml": "data:\n  applicationsetcontroller.policy: create-update\n"}, "controllerPolicy: create-update", "newGlobbing"},
		{files{"cm.yaml": "applicationsetcontroller.policy: sync\napplicationsetcontroller.enable.policy.override: 'true'\n"}, "version: 1", "controllerPolicy"},
		{files{"argo.yaml": chartAt("7.8.2")}, "controllerPolicy: sync", "newGlobbing"},
		{files{"argo.yaml": chartAt("9.0.1")}, "version: 1", "controllerPolicy"},
	} {
		draft, err := project.Init(t.Context(), files{"a.yaml": fixed("a")}.with(c.more).repository(t))
		check(t, err)
		if text := string(draft.Files[len(draft.Files)-1].Content); !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("for %v, want %q and not %q in:\n%s", c.more, c.has, c.lacks, text)
		}
	}
}

func TestInitListsOnlyAChartThatNothingDeploys(t *testing.T) {
	need(t, "helm")
	chart := withoutProjectFile(charted)
	o, notes := initialized(t, chart)
	if o.gives(t, "chart-dev-none"); !strings.Contains(notes, "No Application deploys the chart chart") {
		t.Errorf("got the notes:\n%s", notes)
	}
	o, notes = initialized(t, chart.with(files{"root.yaml": parent("chart", "helm: {valueFiles: [../prod.yaml], valuesObject: {team: blue}}")}))
	o.gives(t, "root-prod-blue").isQuiet(t)
	equal(t, notes, "")
}
