package check

import (
	"slices"
	"testing"
)

func TestRefusedPlaceholders(t *testing.T) {
	const text = "kind: ApplicationSet\n" +
		"a: '{{name}}-{{ path[0] }}'\n" +
		"b: {{`{{cluster}}`}} {{ \"{{server}}\" }} {{/* {{url}} */}} {{ if .Values.a }}{{ now }}{{ end }}\n" +
		"c: \"{{values.app-name}}\"\n"
	want := []action{{"{{name}}", 2, 5}, {"{{ path[0] }}", 2, 14}, {"{{values.app-name}}", 4, 5}}
	if got := refusedPlaceholders(text, 2); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := refusedPlaceholders(text, 3); got != nil {
		t.Errorf("a failure with another cause gave %v", got)
	}
}
