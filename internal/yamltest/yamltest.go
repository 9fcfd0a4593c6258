// Package yamltest lets tests write their values as YAML.
package yamltest

import (
	"testing"

	"sigs.k8s.io/yaml"
)

// Decode returns the T that a text holds, with none of the library's checks. An error ends the test.
func Decode[T any](t testing.TB, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.Unmarshal([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}
