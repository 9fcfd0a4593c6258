package appset_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
)

func TestCheckRefusesWhatNoRowCanRender(t *testing.T) {
	const goMode, whole = "goTemplate: true\n", "template: {metadata: {name: a}, spec: {" + wholeSpec + "}}\n"
	withMetadata := func(metadata string) string {
		return "template: {metadata: {" + metadata + "}, spec: {" + wholeSpec + "}}"
	}
	for spec, want := range map[string]string{
		"": "has no metadata.name",
		"template: {metadata: {name: '{{a}}'}, spec: {}}": "has no spec.project",
		"templatePatch: '{{a}}'":                          "has no spec.project",
		"template: {metadata: {name: a}, spec: {project: p, sources: ['{{a}}', {path: '{{b}}'}]}}": "has no spec.sources[1].repoURL",
		withMetadata("name: Shop"):                                             "would refuse metadata.name",
		withMetadata("name: 'shop_{{a}}'"):                                     "x stands for",
		withMetadata("name: a, labels: {a: 'b c'}"):                            "would refuse metadata.labels.a",
		withMetadata("name: '{{a}}-{{ .b }}'"):                                 "goTemplate",
		whole + "templatePatch: 'a: [b'":                                       "this renders to",
		whole + "templatePatch: 'spec: {revisionHistoryLimit: a}'":             "must be an integer",
		whole + "templatePatch: \"a: {{b}}\\n{{ if .c }}\\nd: e\\n{{ end }}\"": "needs goTemplate",
		whole + "stringTemplate: 'a: [b'":                                      "this renders to",
		whole + "syncPolicy: {applicationsSync: never}":                        "must be one of",
		goMode + withMetadata("name: '{{ upper .a .b }}'"):                     "upper takes 1",
		goMode + withMetadata(`name: '{{ fail "not yet" }}'`):                  "not yet",
		goMode + withMetadata(`name: '{{ upper "a" }}'`):                       "would refuse metadata.name",
	} {
		err := appset.Check(t.Context(), parseSpec("generators: [{clusters: {}}]\n"+spec))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "panic") {
			t.Errorf("%s\ngives the error %v, want %q", spec, err, want)
		}
	}
}

// Each set that Check passes renders for the row, and each that it refuses does not.
func TestCheckRefusesOnlyWhatIsSure(t *testing.T) {
	const (
		generators = "generators: [{list: {elements: [{x: '1', flag: true, none: '', pattern: a, vars.b: true}]}}]\n"
		vars       = "vars: {a: word, flag: true, copy: '{{ .vars.a }}', row: '{{ .flag }}'}\n"
		strict     = "goTemplateOptions: [missingkey=error]\n"
		noB        = `no parameter "vars.b"`
	)
	withSpec := func(field string) string {
		return "template: {metadata: {name: a}, spec: {" + field + ", " + wholeSpec + "}}\n"
	}
	withText := func(text string) string { return withSpec("info: [{name: a, value: 'a" + text + "'}]") }
	plain := withText("")
	placeholders := "goTemplate: false\ngenerators: [{list: {elements: [{x: '1'}]}}]\nvars: {a: word, flag: true}\n"
	for spec, want := range map[string]string{
		vars + plain + "when: '{{ .vars.b }}'":                                                     noB,
		vars + plain + "when: '{{ eq .x .vars.b }}'":                                               noB,
		plain + "vars: {a: '{{ .x }}{{ .vars.b }}'}\nwhen: '{{ .vars.a }}'":                        noB,
		vars + withSpec("revisionHistoryLimit: '{{ .vars.b }}'"):                                   noB,
		vars + strict + withText("{{ .x }}{{ .vars.b }}"):                                          noB,
		placeholders + plain + "when: '{{vars.b}}'":                                                noB,
		placeholders + withSpec("revisionHistoryLimit: '{{vars.b}}'"):                              noB,
		placeholders + plain + "when: '{{vars.flag}}'":                                             "",
		vars + withText("{{ .vars.b }}"):                                                           "",
		vars + strict + withText("{{ if .none }}{{ .vars.b }}{{ end }}"):                           "",
		vars + strict + plain + "when: '{{ coalesce .vars.b .vars.flag }}'":                        "",
		vars + plain + "when: '{{ or .flag .vars.b }}'":                                            "",
		vars + plain + "when: '{{ .vars.row }}'":                                                   "",
		vars + plain + `when: '{{ index . "vars.b" }}'`:                                            "",
		vars + strict + withText(`{{ $_ := set .vars "b" 1 }}{{ .vars.b }}`):                       "",
		vars + withSpec("revisionHistoryLimit: '{{ .vars.b | optional }}'"):                        "",
		vars + plain + "when: '{{ .vars.copy }}'":                                                  `true or false, not "word"`,
		plain + "when: 'is {{ .x }}'":                                                              `always writes "is"`,
		plain + "when: '{{ .flag }} == {{ .flag }}'":                                               `always writes "=="`,
		plain + "generators: [{list: {elements: [{x: a}]}, when: 'is {{ .x }}'}]":                  `always writes "is"`,
		plain + "generators: [{list: {elements: [{x: a}]}, when: '{{ 1 }}'}]":                      "true or false, not 1",
		plain + "when: ' true{{ .none }}{{ if .none }}maybe{{ end }}'":                             "",
		vars + plain + "defaults: {vars: 1}":                                                       "would hide",
		plain + "defaults: {vars: {b: true}}\nwhen: '{{ .vars.b }}'":                               "",
		withText(`{{ template "no" . }}`):                                                          `no template "no"`,
		withText(`{{ define "t" }}{{ .x }}{{ end }}{{ template "t" . }}`):                          "",
		withText(`{{ if .none }}{{ template "no" . }}{{ end }}`):                                   "",
		withText(`{{ .x | regexFind "(" }}`):                                                       "missing closing )",
		withText(`{{ mustRegexSplit "(" .x -1 }}`):                                                 "missing closing )",
		withText(`{{ regexMatch "(" .x }}{{ regexFind .pattern .x }}`):                             "",
		withText(`{{ regexReplaceAll "1" .x "b" }}{{ regexSplit "a" .x -1 | len }}`):               "",
		withSpec("revisionHistoryLimit: 'ten{{ .x }}'"):                                            `starts with "ten"`,
		plain + "syncPolicy: {preserveResourcesOnDeletion: 'if {{ .flag }}'}":                      `starts with "if"`,
		plain + "syncPolicy: {preserveResourcesOnDeletion: 'Yes{{ .none }}'}":                      "",
		withSpec("revisionHistoryLimit: '0x{{ .x }}'"):                                             "",
		plain + `templatePatch: "spec:\n\tinfo: {{ .x }}"`:                                         "this renders to",
		plain + `templatePatch: "spec:\n  a: b\n\tinfo: {{ .x }}"`:                                 "this renders to",
		plain + `stringTemplate: "spec:\n\tinfo: {{ .x }}"`:                                        "this renders to",
		plain + `templatePatch: "{\n\t\"spec\": {\"revisionHistoryLimit\": {{ .x }}}}"`:            "",
		plain + `templatePatch: "metadata:\n  annotations:\n    a: |\n      b\n      \tc{{ .x }}"`: "",
	} {
		if !strings.Contains(spec, "generators:") {
			spec = generators + spec
		}
		if !strings.Contains(spec, "goTemplate:") {
			spec = "goTemplate: true\n" + spec
		}
		results, refusal := appset.Generate(t.Context(), parseSpec(spec))
		if (refusal == nil && len(results) == 1) != (want == "") {
			t.Errorf("%s\nGenerate gives %d results and the error %v", spec, len(results), refusal)
		}
		err := appset.Check(t.Context(), parseSpec(spec))
		if want == "" && err != nil || want != "" && (len(diag.All(err)) != 1 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s\nCheck gives the error %v, want %q", spec, err, want)
		}
	}
}

func TestCheckPassesEachCaseThatRenders(t *testing.T) {
	for path, c := range readCases(t, *casesPattern) {
		if filepath.Base(filepath.Dir(path)) == "limits" {
			continue
		}
		if apps, _, err := c.run(t); err == nil && len(apps) > 0 {
			if err := appset.Check(t.Context(), must(appset.Parse("appset.yaml", []byte(c["appset.yaml"]))), c.options(t)...); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// Each expression of these sets has a value in goodRow that suits it, so a set that
// fails for that row fails for every row.
func TestCheckAgreesWithGenerate(t *testing.T) {
	const goodRow = `{text: x, count: 1, flag: true, destination: {name: d}, source: {repoURL: r}}`
	rapid.Check(t, func(rt *rapid.T) {
		isGo := rapid.Bool().Draw(rt, "goTemplate")
		field := func(name string, good, bad []string) string {
			choices := good
			if rapid.IntRange(0, 7).Draw(rt, name+" is bad") == 7 {
				choices = bad
			}
			if value := rapid.SampledFrom(choices).Draw(rt, name); value != "" {
				return name + ": " + value + ", "
			}
			return ""
		}
		text := []string{"a", "'{{@text}}'", "'a-{{@text}}'", "'{{@text}}.{{@text}}'"}
		invalid := []string{"A_", "'-{{@text}}'", "'{{@text}} b'", "'{{ .text | nothing }}'", strings.Repeat("a", 254)}
		spec := fmt.Sprintf("{goTemplate: %t, generators: [{list: {elements: [%s]}}], %s%s template: {metadata: {%s labels: {%s}}, spec: {%s%s%s%s%s}}}", isGo, goodRow,
			field("templatePatch", []string{"", "'metadata: {annotations: {a: b}}'"}, []string{"'a: [b'", "'spec: {source: {repoURL: null}}'", "'spec: {info: 1}'"}),
			field("syncPolicy", []string{"", "{preserveResourcesOnDeletion: '{{@flag}}'}"}, []string{"{applicationsSync: never}"}),
			field("name", text, append(invalid, "")), field("team", append(text, ""), invalid),
			field("project", text, []string{"", "''"}),
			field("destination", []string{"{name: '{{@text}}'}", "'{{@destination}}'"}, []string{"", "{name: a, server: b}"}),
			field("source", []string{"{repoURL: '{{@text}}'}", "'{{@source}}'"}, []string{"", "{path: '{{@text}}'}", "{repoURL: r, helm: {skipTests: '{{@flag}}'}}"}),
			field("info", []string{"", "[{name: a, value: '{{@text}}'}]"}, []string{"[{name: '{{@text}}'}]"}),
			field("revisionHistoryLimit", []string{"", "'{{@count}}'"}, []string{`'{{ "many" }}'`}))
		set := parseSpec(strings.ReplaceAll(spec, "@", map[bool]string{true: ".", false: ""}[isGo]))
		opts := rapid.SampledFrom([][]appset.Option{nil, {appset.WithStrict()}, {appset.WithTarget(must(appset.ReleaseTarget("2.10")))}}).Draw(rt, "options")
		_, refusal := appset.Generate(t.Context(), set, opts...)
		if err := appset.Check(t.Context(), set, opts...); (err == nil) != (refusal == nil) {
			rt.Fatalf("%s\nGenerate says: %v\nCheck says: %v", spec, refusal, err)
		}
	})
}

func TestCheckGivesNoRow(t *testing.T) {
	for _, d := range diag.All(appset.Check(t.Context(), parseSpec("generators: [{clusters: {}}]"))) {
		if d.Rows != nil || d.Position.Line == 0 {
			t.Errorf("it has rows, or no line: %v", d)
		}
	}
}
