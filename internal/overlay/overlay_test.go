package overlay

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestDependent(t *testing.T) {
	const target = "target: {kind: ApplicationSet, name: shop}"
	const replaces = "\nreplacements: [{targets: [{select: {kind: ApplicationSet}, fieldPaths: [spec.template.metadata.name]}], "
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"base/kustomization.yaml":  "resources: [shop.yaml]",
		"part/kustomization.yaml":  "kind: Component\npatches: [{path: ../prod/ops.yaml, " + target + "}]",
		"prod/ops.yaml":            "- {op: replace, path: /spec/template/metadata/name, value: 'prod-{{name}}'}",
		"prod/merge.yaml":          "kind: ConfigMap\n---\nkind: ApplicationSet\nmetadata: {name: eu-shop}\nspec: {template: {metadata: {name: '{{name}}'}}}",
		"prod/plain.yaml":          "# no {{name}}\nkind: ApplicationSet\nmetadata: {name: shop}\nspec: {template: {spec: {project: prod}}}",
		"prod/transformer.yaml":    "kind: PatchTransformer\npath: ops.yaml\n" + target,
		"prod/replacements.yaml":   "- targets: [{select: {kind: ApplicationSet}, fieldPaths: [spec.generators.0.git.revision]}]",
		"prod/name.env":            "name={{name}}",
		"prod/settings.yaml":       "kind: Settings\nname: '{{name}}'",
		"base/shop.yaml":           "kind: ApplicationSet\nspec: {template: {metadata: {name: '{{name}}'}}} # ConfigMap",
		"named/kustomization.yaml": "kind: Component\nresources: [../prod/settings.yaml]",
		"other/kustomization.yaml": "resources: [till.yaml, .]\npatches: [{path: ../prod/ops.yaml, " + target + "}]",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	for entries, want := range map[string]string{
		"patches: [{path: ops.yaml, " + target + "}]":         "prod/kustomization.yaml patches this set with placeholders",
		"patchesJson6902: [{path: ops.yaml, " + target + "}]": "placeholders",
		"patchesStrategicMerge: [merge.yaml]":                 "placeholders",
		"patches: [merge.yaml]":                               "placeholders",
		"transformers: [transformer.yaml]":                    "placeholders",
		"components: [../part]":                               "part/kustomization.yaml patches",
		"replacements: [{path: replacements.yaml}]":           "a replacement",
		"patches: [{path: ../base/shop.yaml}]":                "as a patch",
		"patches: [{patch: '[{op: add, path: /spec/generators/0/list/elements/-, value: {a: b}}]', " + target + "}]": "other generators",

		"configMapGenerator: [{literals: ['a={{name}}']}]" + replaces + "source: {kind: ConfigMap}}]":         "a replacement",
		"configMapGenerator: [{files: [a=name.env]}]" + replaces + "source: {kind: ConfigMap}}]":              "a replacement",
		"components: [../named]" + replaces + "source: {kind: Settings}}]":                                    "a replacement",
		replaces + "sourceValue: '{{name}}'}]":                                                                "a replacement",
		"replacements: [{source: {name: shop, fieldPath: spec.template}, targets: [{select: {name: till}}]}]": "copies from this set",

		"components: [../named]\nconfigMapGenerator: [{literals: [a=b]}]" + replaces + "source: {kind: ConfigMap}}]": "",
		"patches: [{path: plain.yaml}]":                            "",
		"patches: [{path: ops.yaml, target: {kind: Application}}]": "",
		"patches: [{path: ops.yaml, target: {name: till}}]":        "",
	} {
		files["prod/kustomization.yaml"] = &fstest.MapFile{Data: []byte("resources: [../base]\n" + entries)}
		if got := readRepository(files).dependent("base/shop.yaml", []string{"shop"}); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", entries, got, want)
		}
	}
}

func TestDependentParent(t *testing.T) {
	const patches = "kustomize: {patches: [{target: {kind: ApplicationSet}, patch: '[{op: add, path: /spec/template/spec/project, value: \"{{env}}\"}]'}]}"
	for _, c := range []struct{ file, text, want string }{
		{"root.yaml", "spec: {source: {path: ./prod/, " + patches + "}}", "root.yaml patches this set with placeholders"},
		{"root.yaml", "kind: Secret\n---\nspec: {template: {spec: {sources: [{path: '{{path}}', " + patches + "}]}}}", "placeholders"},
		{"root.yaml", "spec: {source: {path: prod, kustomize: {components: [../part]}}}", "part/kustomization.yaml patches"},
		{"prod/.argocd-source.yaml", patches, "placeholders"},
		{"prod/.appset.yaml", "sources: [{path: ., " + patches + "}]", "placeholders"},
		{"chart/templates/root.yaml", "{{- if .Values.on }}\nspec: {source: {path: prod, " + patches + "}}", "may patch"},

		{"root.yaml", "spec: {source: {path: other, " + patches + "}}", ""},
		{"other/.argocd-source.yaml", patches, ""},
		{"root.yaml", "spec: {source: {path: prod, " + strings.Replace(patches, "{{env}}", "prod", 1) + "}}", ""},
	} {
		files := fstest.MapFS{
			c.file:                    {Data: []byte(c.text)},
			"prod/kustomization.yaml": {Data: []byte("resources: [../base/shop.yaml]")},
			"part/kustomization.yaml": {Data: []byte("patches: [{target: {name: shop}, patch: 'a: \"{{env}}\"'}]")},
		}
		if got := readRepository(files).dependent("base/shop.yaml", []string{"shop"}); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}
