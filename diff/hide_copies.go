package diff

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/source"
)

// This file hides a value wherever else a report has it, once it is known to be a secret or a credential.

// shortestSecret is the length of the shortest text that is looked for. A shorter one is in many others by chance.
const shortestSecret = 6

// appendSecrets adds the texts that only one of two forms of a Secret has. Either may be nil, or of another kind.
func appendSecrets(secrets []string, before, after *source.Resource) []string {
	return appendDiffering(secrets, textsOfSecret(before), textsOfSecret(after))
}

// appendDiffering adds the texts that only one of two sets has.
func appendDiffering(texts []string, old, now map[string]bool) []string {
	for _, pair := range [][2]map[string]bool{{old, now}, {now, old}} {
		for text := range pair[0] {
			if !pair[1][text] {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// textsOfSecret has each value as it is and decoded, whole and line by line, since Helm's values indent the lines.
func textsOfSecret(r *source.Resource) map[string]bool {
	if r == nil || r.GetKind() != "Secret" {
		return nil
	}
	texts := map[string]bool{}
	for _, key := range []string{"data", "stringData"} {
		values, _ := r.Object[key].(map[string]any)
		for name, value := range values {
			if isClusterSecret(r) && (name == "name" || name == "server") { // The reader must see where an Application goes.
				continue
			}
			written, _ := value.(string)
			decoded, _ := base64.StdEncoding.DecodeString(written) // What is not base64 gives a short text.
			for _, text := range slices.Concat([]string{written, string(decoded)}, strings.Split(written+"\n"+string(decoded), "\n")) {
				text = strings.TrimSpace(text)
				if len(text) >= shortestSecret {
					texts[text] = true
				}
			}
		}
	}
	return texts
}

// hideSecrets hides the changed values of Secrets wherever else they stand, as in the Helm
// parameter that they were made from. It then does the same for credentials, in text alone.
func (c *comparison) hideSecrets() {
	var fields []*Field
	for _, change := range slices.Concat(c.report.Changes, c.report.Ignored) {
		fields = append(fields, pointers(change.Fields)...)
	}
	for _, r := range c.report.Resources {
		fields = append(fields, pointers(r.Fields)...)
	}
	if len(c.secrets) > 0 {
		secrets := replacerOf(append(c.partsOfSecrets(fields), c.secrets...), "(hidden secret %d)")
		for _, f := range fields {
			f.Before, f.After = mapStrings(f.Before, secrets.Replace), mapStrings(f.After, secrets.Replace)
		}
	}
	var changed []string
	for _, f := range fields {
		changed = appendDiffering(changed, credentialsIn(f.Before), credentialsIn(f.After))
	}
	if len(changed) > 0 {
		credentials := replacerOf(changed, "(hidden credential %d)")
		for _, f := range fields {
			f.Before, f.After = hideInText(f.Before, credentials), hideInText(f.After, credentials)
		}
	}
}

// replacerOf numbers some texts, and tries the longest first.
func replacerOf(texts []string, format string) *strings.Replacer {
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for i, text := range slices.Compact(slices.Clone(texts)) {
		pairs = append(pairs, text, fmt.Sprintf(format, i+1))
	}
	return strings.NewReplacer(pairs...)
}

// credentialsIn has the texts that a value hides from text, and not from JSON.
func credentialsIn(value any) map[string]bool {
	hidden, isHidden := value.(Hidden)
	if !isHidden {
		return nil
	}
	texts := map[string]bool{}
	var compare func(whole, shown any)
	compare = func(whole, shown any) {
		switch whole := whole.(type) {
		case map[string]any:
			fields, _ := shown.(map[string]any)
			for key, item := range whole {
				compare(item, fields[key])
			}
		case []any:
			items, _ := shown.([]any)
			for i := range min(len(whole), len(items)) {
				compare(whole[i], items[i])
			}
		case string:
			masked, _ := shown.(string)
			lines, maskedLines := strings.Split(whole, "\n"), strings.Split(masked, "\n")
			for i := range min(len(lines), len(maskedLines)) {
				before, _, isMasked := strings.Cut(maskedLines[i], "(hidden")
				text := strings.Trim(strings.TrimPrefix(lines[i], before), " \t\r\"',")
				texts[text] = texts[text] || isMasked && len(text) >= shortestSecret && !strings.HasPrefix(text, "(hidden")
			}
		}
	}
	compare(hidden.Value, hidden.Shown)
	maps.DeleteFunc(texts, func(_ string, isCredential bool) bool { return !isCredential })
	return texts
}

func hideInText(value any, replacer *strings.Replacer) any {
	hidden, isHidden := value.(Hidden)
	if !isHidden {
		hidden = Hidden{value, value}
	}
	shown := mapStrings(hidden.Shown, replacer.Replace)
	if fielddiff.Equal(shown, hidden.Shown) {
		return value
	}
	return Hidden{hidden.Value, shown}
}

// partsOfSecrets returns the changed values that a Secret has inside a longer one, such as a password
// in an address. One that a workload shows too, such as a host's name, is no secret.
func (c *comparison) partsOfSecrets(fields []*Field) (parts []string) {
	for _, f := range fields {
		parts = appendDiffering(parts, valuesIn(f.Before), valuesIn(f.After))
	}
	secrets := strings.Join(c.secrets, "\x00")
	parts = slices.DeleteFunc(parts, func(part string) bool { return !strings.Contains(secrets, part) })
	if len(parts) == 0 {
		return nil
	}
	var public strings.Builder
	for _, r := range pointers(c.report.Resources) {
		if !isParentKind(r.Group, r.Kind) {
			for _, f := range r.Fields {
				fmt.Fprintln(&public, f.Before, f.After) // A Hidden prints what is shown.
			}
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(public.String(), part) })
}

// valuesIn has the strings of a value, and what follows the key in each of their lines.
func valuesIn(value any) map[string]bool {
	values := map[string]bool{}
	mapStrings(value, func(text string) string {
		for line := range strings.Lines(text) {
			if _, rest, hasKey := strings.Cut(line, ": "); hasKey {
				line = rest
			}
			if line = strings.Trim(line, " \t\r\n\"',"); len(line) >= shortestSecret {
				values[line] = true
			}
		}
		return text
	})
	return values
}

// mapStrings returns a copy of a value in which a function has replaced each string.
func mapStrings(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case Hidden:
		return Hidden{mapStrings(value.Value, replace), mapStrings(value.Shown, replace)}
	case []any:
		replaced := make([]any, len(value))
		for i, item := range value {
			replaced[i] = mapStrings(item, replace)
		}
		return replaced
	case map[string]any:
		replaced := make(map[string]any, len(value))
		for key, item := range value {
			replaced[key] = mapStrings(item, replace)
		}
		return replaced
	}
	return value
}
