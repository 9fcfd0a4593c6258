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
		for _, value := range values {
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
		secrets := replacerOf(c.secrets, "(hidden secret %d)")
		for _, f := range fields {
			f.Before, f.After = replaceIn(c.withoutPartOfSecret(f.Before), secrets), replaceIn(c.withoutPartOfSecret(f.After), secrets)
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
	shown := replaceIn(hidden.Shown, replacer)
	if fielddiff.Equal(shown, hidden.Shown) {
		return value
	}
	return Hidden{hidden.Value, shown}
}

// withoutPartOfSecret takes a credential from JSON too if a Secret has it inside a longer value.
func (c *comparison) withoutPartOfSecret(value any) any {
	hidden, _ := value.(Hidden)
	text, _ := hidden.Value.(string)
	if len(text) >= shortestSecret && slices.ContainsFunc(c.secrets, func(secret string) bool { return secret != text && strings.Contains(secret, text) }) {
		return Hidden{hidden.Shown, hidden.Shown}
	}
	return value
}

func replaceIn(value any, replacer *strings.Replacer) any {
	switch value := value.(type) {
	case string:
		return replacer.Replace(value)
	case Hidden:
		return Hidden{replaceIn(value.Value, replacer), replaceIn(value.Shown, replacer)}
	case []any:
		replaced := make([]any, len(value))
		for i, item := range value {
			replaced[i] = replaceIn(item, replacer)
		}
		return replaced
	case map[string]any:
		replaced := make(map[string]any, len(value))
		for key, item := range value {
			replaced[key] = replaceIn(item, replacer)
		}
		return replaced
	}
	return value
}
