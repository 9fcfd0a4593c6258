package diff

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/source"
	"github.com/appset/appset/update"
)

// Hidden stands in a [Field] for a value that not every reader may see.
type Hidden struct {
	// Value is what JSON has. It lacks the values of Secrets.
	Value any
	// Shown is what text and Markdown have. It also lacks what has a credential's name.
	Shown any
}

// MarshalJSON returns the JSON of the Value.
func (h Hidden) MarshalJSON() ([]byte, error) { return json.Marshal(h.Value) }

// String returns what is shown.
func (h Hidden) String() string { return fmt.Sprint(h.Shown) }

// A secrecy says who may see a value.
type secrecy int

const (
	shown      secrecy = iota
	credential         // Only JSON has it.
	secret             // No format has it.
)

const hiddenText = "(hidden)"

var (
	credentialName = regexp.MustCompile(`(?i)(pass(word|wd|phrase|code)?|pwd|secret|token|credential|creds|dsn|connection.?string|webhook.?url|` +
		`(api|access|secret|private|license|encryption|signing|master|auth|account|client|app|admin|root|ssh|tls).?key)s?(.?(hash|base64|b64|data|value))?$|` +
		`(^|[_.-])(password|passwd|secret.?key|api.?key|token)[_-][a-z0-9]+$|^(sig|(x-amz-)?signature)$`)
	// These name a Secret or describe one, and are not its value.
	referenceName = regexp.MustCompile(`(?i)(name|namespace|ref|enabled|path|mode|bypass|compass|[_-](file|length|ttl|endpoint))$|existing|pullsecret|^(key|kind|type|create)$`)
)

func isCredentialName(name string) bool {
	return credentialName.MatchString(name) && !referenceName.MatchString(name)
}

// below returns the secrecy of an object's field.
func (s secrecy) below(object map[string]any, key string) secrecy {
	target, _ := object["target"].(map[string]any)
	name, _ := object["name"].(string)
	switch {
	case s == secret, object["kind"] == "Secret" && (key == "data" || key == "stringData"), target["kind"] == "Secret" && key == "patch":
		return secret
	case isCredentialName(key), (key == "value" || key == "string") && isCredentialName(name):
		return credential
	case referenceName.MatchString(key):
		return shown
	}
	return s
}

// ofItem returns the secrecy of a list's item, which may follow a flag such as --password.
func (s secrecy) ofItem(items []any, i int) secrecy {
	if i > 0 {
		if flag, _ := items[i-1].(string); strings.HasPrefix(flag, "-") && isCredentialName(flag) {
			return max(s, credential)
		}
	}
	return s
}

// newField hides what must be hidden of two values.
func newField(path string, before, after any, level secrecy) Field {
	secrets, credentials := &masker{from: secret}, &masker{from: credential}
	hide := func(value any) any {
		if forText := credentials.mask(value, level); !fielddiff.Equal(forText, value) {
			return Hidden{secrets.mask(value, level), forText}
		}
		return value
	}
	return Field{path, hide(before), hide(after)}
}

// applicationFields finds how secret each field is from the Applications around it.
func applicationFields(before, after *entry, fields []update.Field) (all []Field) {
	if len(fields) == 0 {
		return nil
	}
	// Both have just been compared, so they encode.
	old, _ := schema.Encode(before.Application)
	now, _ := schema.Encode(after.Application)
	for _, f := range fields {
		steps := fielddiff.Steps(f.Path)
		all = append(all, newField(f.Path, f.Before, f.After, max(secrecyAt(old, steps), secrecyAt(now, steps))))
	}
	return all
}

func secrecyAt(value any, steps []string) (level secrecy) {
	for _, step := range steps {
		items, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(items) {
			value, level = items[i], level.ofItem(items, i)
			continue
		}
		object, _ := value.(map[string]any)
		value, level = object[step], level.below(object, step)
	}
	return level
}

// A masker replaces the values that have a secrecy or more. Inside a larger value it
// numbers them, so that a line diff still shows which have changed.
type masker struct {
	from secrecy
	seen []string
}

func (m *masker) mask(value any, level secrecy) any {
	if _, isSwitch := value.(bool); value != nil && !data.IsContainer(value) && level >= m.from && (!isSwitch || level == secret) {
		return hiddenText
	}
	return m.maskInside(value, level)
}

func (m *masker) maskInside(value any, level secrecy) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		masked := make(map[string]any, len(value))
		for _, key := range data.Keys(value) {
			masked[key] = m.maskInside(value[key], level.below(value, key))
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = m.maskInside(item, level.ofItem(value, i))
		}
		return masked
	case bool:
		if level != secret {
			return value
		}
	case string:
		if level < m.from {
			return m.maskText(value)
		}
	}
	if level < m.from {
		return value
	}
	return m.numbered(fmt.Sprint(value))
}

func (m *masker) numbered(value string) string {
	if !slices.Contains(m.seen, value) {
		m.seen = append(m.seen, value)
	}
	return fmt.Sprintf("(hidden %d)", slices.Index(m.seen, value)+1)
}

var (
	keyInText    = regexp.MustCompile(`([\w.-]+)\\?["']?\s*[:=]`)
	nameInText   = regexp.MustCompile(`\bname["']?\s*:\s*["']?([\w.-]+)`)
	secretInText = regexp.MustCompile(`kind\\?["']?\s*:\s*\\?["']?Secret\b`)
	// wordInText matches what stands before a value that has no key: a flag, or the user in a MySQL address.
	wordInText = regexp.MustCompile(`(?i)(--[\w-]*(?:password|token|secret) +)([^\s-]\S*)()|(\w:)([^\s:@/]+)(@tcp\()`)
	noValue    = regexp.MustCompile(`^\s*(true|false|null|""|''|\{\}|\[\]|[|>][-+]?)?,?\s*$`)
)

// maskText hides values in YAML, JSON or a list of settings, such as Helm's values. It hides
// the rest of the line after a key, and the lines that are indented below it.
func (m *masker) maskText(text string) string {
	hasSecret := strings.Contains(text, "Secret") && secretInText.MatchString(text)
	if m.from == credential && strings.Contains(text, "PRIVATE KEY-----") && strings.HasPrefix(strings.TrimSpace(text), "-----") {
		return m.numbered(text)
	}
	if m.from == credential {
		text = wordInText.ReplaceAllStringFunc(text, func(match string) string {
			parts := wordInText.FindStringSubmatch(match)
			return parts[1] + parts[4] + m.numbered(parts[2]+parts[5]) + parts[6]
		})
	}
	if m.from == secret && !hasSecret || !strings.ContainsAny(text, ":=") {
		return text
	}
	lines, hiddenBelow := strings.Split(text, "\n"), -1
	masked := slices.Clone(lines)
	isHiddenKey := func(key string, line int) bool {
		if hasSecret && (key == "data" || key == "stringData") {
			return true
		}
		namesCredential := func(near string) bool {
			return slices.ContainsFunc(nameInText.FindAllStringSubmatch(near, -1), func(name []string) bool { return isCredentialName(name[1]) })
		}
		return m.from == credential && (isCredentialName(key) || key == "value" && slices.ContainsFunc(lines[max(line-1, 0):min(line+2, len(lines))], namesCredential))
	}
	for i, line := range lines {
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		if hiddenBelow >= 0 && (content == "" || indent > hiddenBelow || indent == hiddenBelow && strings.HasPrefix(content, "- ")) {
			if content != "" {
				masked[i] = line[:indent] + m.numbered(content)
			}
			continue
		}
		hiddenBelow = -1
		for _, at := range keyInText.FindAllStringSubmatchIndex(line, -1) {
			if isHiddenKey(line[at[2]:at[3]], i) {
				if rest := line[at[1]:]; !noValue.MatchString(rest) {
					masked[i] = line[:at[1]] + rest[:len(rest)-len(strings.TrimLeft(rest, " "))] + m.numbered(rest)
				}
				hiddenBelow = len(line) - len(strings.TrimLeft(line, " \t-"))
				break
			}
		}
	}
	return strings.Join(masked, "\n")
}

// shortestSecret is the length of the shortest text that is looked for. A shorter one is in many others by chance.
const shortestSecret = 6

// appendSecrets adds the texts that only one of two forms of a Secret has. Either may be nil, or of another kind.
func appendSecrets(secrets []string, before, after *source.Resource) []string {
	old, now := textsOfSecret(before), textsOfSecret(after)
	for _, pair := range [][2]map[string]bool{{old, now}, {now, old}} {
		for text := range pair[0] {
			if !pair[1][text] {
				secrets = append(secrets, text)
			}
		}
	}
	return secrets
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
// parameter that they were made from.
func (c *comparison) hideSecrets() {
	if len(c.secrets) == 0 {
		return
	}
	var pairs []string
	for i, text := range slices.Compact(slices.SortedFunc(slices.Values(c.secrets), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })) {
		pairs = append(pairs, text, fmt.Sprintf("(hidden secret %d)", i+1))
	}
	replacer := strings.NewReplacer(pairs...)
	hide := func(fields []Field) {
		for i := range fields {
			fields[i].Before, fields[i].After = replaceIn(c.withoutPartOfSecret(fields[i].Before), replacer), replaceIn(c.withoutPartOfSecret(fields[i].After), replacer)
		}
	}
	for _, change := range slices.Concat(c.report.Changes, c.report.Ignored) {
		hide(change.Fields)
	}
	for _, r := range c.report.Resources {
		hide(r.Fields)
	}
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
