package data

import (
	"bytes"
	"encoding"
	"encoding/json"
	"strconv"
	"strings"
)

// throughJSON returns the data of a Go value's JSON.
func throughJSON(v any) (any, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var out any
	if err := decoder.Decode(&out); err != nil {
		return nil, err
	}
	out = convertNumbers(out)
	if _, hasText := v.(encoding.TextMarshaler); hasText && IsHuge(out) { // A long big.Int is text even where a float64 happens to fit it.
		return string(text), nil
	}
	return out, nil
}

// convertNumbers replaces each json.Number of a decoded value, in place.
func convertNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		return exactNumber(v)
	case []any:
		for i, item := range v {
			v[i] = convertNumbers(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = convertNumbers(item)
		}
	}
	return value
}

// exactNumber returns an int64 or a float64 that is written with the same digits, or else the text.
func exactNumber(number json.Number) any {
	if n, err := number.Int64(); err == nil {
		return n
	}
	f, err := number.Float64()
	if err != nil || significantDigits(number.String()) != significantDigits(strconv.FormatFloat(f, 'e', -1, 64)) {
		return number.String()
	}
	return f
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
