package expr

import (
	"encoding/json"
	"math"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/yamlread"
)

// This file has the functions that turn a text into data. Their numbers are like those of a row.

func fromYAML(ev *Evaluator, text string) map[string]any { return readAs(ev, text, map[string]any{}) }
func fromYAMLArray(ev *Evaluator, text string) []any     { return readAs(ev, text, []any{}) }

func readAs[T any](ev *Evaluator, text string, empty T) T {
	value := decode(ev, text)
	if value == nil {
		return empty
	}
	typed, ok := value.(T)
	if !ok {
		panic(ev.errorf("%s: the text holds %s", ev.calling, data.Describe(value)))
	}
	return typed
}

// fromJSON ignores an error, as Sprig's does.
func fromJSON(ev *Evaluator, text string) any {
	value, _ := mustFromJSON(ev, text)
	return value
}

// mustFromJSON is Sprig's, but reads the text again if that may have rounded a number.
func mustFromJSON(ev *Evaluator, text string) (value any, err error) {
	err = json.Unmarshal([]byte(text), &value)
	if err == nil && !ev.ArgoCD.On && data.Contains(value, mayBeRounded) {
		return decode(ev, text), nil
	}
	return value, err
}

func mayBeRounded(value any) bool {
	number, _ := value.(float64)
	return math.Abs(number) >= 1<<53
}

// decode reads YAML or JSON.
func decode(ev *Evaluator, text string) any {
	value, err := ev.ReadYAML(text, &yamlread.Reader{Scalar: ev.exactScalar})
	if err != nil {
		panic(ev.errorf("%s: %s", ev.calling, err.Message))
	}
	value, _ = data.CopyParam(value, data.MaxDepth) // It is in normal form, and within the limits.
	data.Contains(value, func(number any) bool {
		if data.IsLong(number) && ev.ArgoCD.Reproduces(ev.place(), argocd.LongNumber, "the number %d keeps its digits", number) {
			data.RoundLong(value)
		}
		return data.IsLong(number)
	})
	return value
}

// exactScalar ends the program at a whole number that would lose digits, unless the caller has
// asked for Argo CD's result.
func (ev *Evaluator) exactScalar(node *yamlread.Node, isKey bool) (any, error) {
	value, err := yamlread.Resolve(node, isKey)
	if data.IsHuge(value) && !ev.ArgoCD.On && strings.Trim(node.Value, "-0123456789") == "" && data.Text(value) != node.Value {
		ev.Log.Errorf(diag.DigitsLost, ev.place(), "%s: the number %s does not fit in 64 bits, and becomes %s",
			ev.calling, data.Shorten(node.Value), data.Shorten(data.Text(value))).Hint = "to keep it as it is written, put it in quotes: " + data.Describe(node.Value)
		panic(failure{})
	}
	return value, err
}
