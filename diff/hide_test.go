package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/appset/appset/project"
)

func TestNoFormatHasWhatASecretIsMadeFrom(t *testing.T) {
	need(t, "helm")
	secret := resource("Secret", "s", `stringData: {a: {{ printf "%s%s" .Values.before .Values.password | quote }}, b: {{ quote .Values.b }} }`)
	shop := chart("cart", "{{ if .Values.on }}\n"+secret+"{{ end }}", "{'on': true, before: '', password: '', b: ''}")
	with := func(values string) files {
		return files{"app.yaml": application("cart", "cart", withSettings("helm: {valuesObject: {"+values+"}}")...)}
	}
	for reason, test := range map[string]struct{ base, head files }{
		"it is created":    {with("'on': false"), with("b: hunter22")},
		"it is removed":    {with("b: hunter22"), with("'on': false")},
		"one of its lines": {with(`b: "first\nhunter22\n"`), with(`b: "other\nhunter23\n"`)},
		"a part of it":     {with("before: 'user:', password: hunter22"), with("before: 'user:', password: hunter23")},
		"a schema refuses it": {
			with("").with(files{"cart/values.schema.json": `{"properties": {"b": {"pattern": "^$"}}}`}), files{"cart/values.yaml": "b: hunter22"},
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newRepository(t, shop.with(test.base))
			r.write(test.head)
			report := r.diff(project.Config{}, "HEAD", "")
			all := written(t, report.WriteText) + written(t, report.WriteMarkdown) + written(t, report.WriteJSON)
			if strings.Contains(all, "hunter") || strings.Contains(all, "No changes") {
				t.Error(all)
			}
		})
	}
}

func TestTextHidesCredentialsInSettings(t *testing.T) {
	settings := func(n int) files {
		data := fmt.Sprintf(`data: {DB_PASSWORD_PROD: hunter%[1]d, a: "run --password hunter%[1]d", b: "u:hunter%[1]d@tcp(db)/x", c: "https://h/x?sig=hunter%[1]d", TOKEN_TTL: "6%[1]d"}`, n)
		return files{"app.yaml": application("cart", "cart"), "cart/a.yaml": resource("ConfigMap", "a", data)}
	}
	r := newRepository(t, settings(1))
	r.write(settings(2))
	if text := written(t, r.diff(project.Config{}, "HEAD", "").WriteText); strings.Contains(text, "hunter") || !strings.Contains(text, `"61" -> "62"`) {
		t.Error(text)
	}
}

func TestTextHidesACredentialHoweverItIsNamedAndWhereverItGoes(t *testing.T) {
	need(t, "helm")
	shop := chart("cart", resource("ConfigMap", "a", "data: {run: 'mysql -p{{ .Values.db.password }}'}"), "db: {password: ''}")
	for reason, settings := range map[string]string{
		"a copy of a parameter":  "helm: {parameters: [{name: db.password, value: VALUE}]}",
		"a copy of a value":      `helm: {values: "db:\n  password: 'VALUE'\n"}`,
		"a number after it":      "helm: {parameters: [{name: password2, value: VALUE}]}",
		"one of the passwords":   "helm: {parameters: [{name: passwords.admin, value: VALUE}]}",
		"a variable in two":      "helm: {parameters: [{name: 'env[0].name', value: DB_PASSWORD}, {name: 'env[0].value', value: VALUE}]}",
		"a header":               `helm: {values: "Authorization: Bearer VALUE\n"}`,
		"an anchor":              `helm: {values: "x: &db VALUE\nredis: {password: *db}\n"}`,
		"the value of a pointer": `helm: {values: "patch:\n- op: add\n  path: /data/db-password\n  value: VALUE\n"}`,
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			with := func(word string) files {
				return files{"app.yaml": application("cart", "cart", withSettings(strings.Replace(settings, "VALUE", word, 1))...)}
			}
			r := newRepository(t, shop.with(with("hunter22")))
			r.write(with("hunter23"))
			if text := written(t, r.diff(project.Config{}, "HEAD", "").WriteText); strings.Contains(text, "hunter") || !strings.Contains(text, "hidden") {
				t.Error(text)
			}
		})
	}
}
