// Package data handles free-form values, the trees that JSON can hold.
//
// A value is in normal form when it is built of nil, bool, string, int64,
// float64, []any and map[string]any, and each whole number that fits is an
// int64. That is the form in which Kubernetes decodes JSON, so a normal value
// equals its own round trip.
package data

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// MaxDepth bounds the walks that have no caller's limit to go by. It is the
// deepest that encoding/json reads.
const MaxDepth = 10_000

// ErrTooDeep reports a value that nests past its limit, as a cyclic one does.
var ErrTooDeep = errors.New("the value exceeds the nesting limit")

// Normalize returns a copy of v in normal form that shares no memory with it.
func Normalize(v any, depth int) (any, error) {
	if depth < 0 {
		return nil, ErrTooDeep
	}
	switch x := v.(type) {
	case nil, bool, int64:
		return v, nil
	case string:
		if utf8.ValidString(x) {
			return v, nil
		}
		return ValidText(x), nil
	case float64:
		return Number(x)
	case json.RawMessage: // This is a piece of a manifest, so it is read as Kubernetes reads it.
		var decoded any
		if err := utiljson.Unmarshal(x, &decoded); err != nil && x != nil {
			return nil, err
		}
		return Normalize(decoded, depth)
	case []any:
		list := make([]any, len(x))
		for i, item := range x {
			var err error
			if list[i], err = Normalize(item, depth-1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[string]any:
		object := make(map[string]any, len(x))
		for key, item := range x {
			item, err := Normalize(item, depth-1)
			if err != nil {
				return nil, err
			}
			object[ValidText(key)] = item
		}
		return object, nil
	}
	plain, err := Plain(v)
	if err != nil {
		return nil, err
	}
	return Normalize(plain, depth)
}

// Plain converts the top level of any Go value to one of the types of the
// normal form. It never rounds: a number in a value's JSON that would lose digits becomes text.
func Plain(v any) (any, error) {
	switch v.(type) {
	case nil, bool, string, int64, float64, []any, map[string]any:
		return v, nil
	case json.Marshaler, encoding.TextMarshaler, json.Number, []byte:
		return throughJSON(v)
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return r.Int(), nil
	case r.CanUint() && r.Uint() > math.MaxInt64:
		return nil, fmt.Errorf("the number %d does not fit in an int64, and would lose digits; pass it as a string", r.Uint())
	case r.Kind() == reflect.String:
		return r.String(), nil
	case r.Kind() == reflect.Slice:
		list := make([]any, r.Len())
		for i := range list {
			list[i] = r.Index(i).Interface()
		}
		return list, nil
	case r.Kind() == reflect.Map && r.Type().Key().Kind() == reflect.String:
		object := make(map[string]any, r.Len())
		for key, item := range r.Seq2() {
			object[key.String()] = item.Interface()
		}
		return object, nil
	case r.Kind() == reflect.Struct: // A type such as big.Int has its methods only through a pointer.
		pointer := reflect.New(r.Type())
		pointer.Elem().Set(r)
		return throughJSON(pointer.Interface())
	}
	return throughJSON(v)
}

// Number returns f in normal form.
func Number(f float64) (any, error) {
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return nil, fmt.Errorf("JSON has no number %v", f)
	case f == math.Trunc(f) && math.Abs(f) <= 1<<53:
		return int64(f), nil
	case math.Abs(f) > 1<<53:
		// JSON writes the shortest digits that identify f, not its exact value.
		return throughJSON(f)
	}
	return f, nil
}

// ValidText replaces each byte that is not UTF-8, as writing JSON would.
func ValidText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// Keys returns the keys of m in order.
func Keys[V any](m map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
	slices.Sort(keys)
	return keys
}

// Identity returns a number that two values share only if they are the same map.
// It is 0 for a value that is no map.
func Identity(v any) uintptr {
	if m := reflect.ValueOf(v); m.Kind() == reflect.Map {
		return m.Pointer()
	}
	return 0
}

// IsContainer reports whether v is a map or a list.
func IsContainer(v any) bool {
	kind := reflect.ValueOf(v).Kind()
	return kind == reflect.Map || kind == reflect.Slice
}

// Dig follows keys through nested objects. It returns nil if they lead nowhere.
func Dig(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}
