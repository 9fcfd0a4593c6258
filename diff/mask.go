package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/internal/data"
)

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
	nameInText   = regexp.MustCompile(`\b(?:name["']?\s*:\s*["']?|path["']?\s*:\s*["']?[\w./~-]*/)([\w.-]+)`)
	aliasInText  = regexp.MustCompile(`([\w.-]+)["']?\s*:\s*\*([\w-]+)`)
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
	anchors := anchorsOfCredentials(text)
	isHiddenKey := func(key string, line int) bool {
		if m.from == credential && slices.ContainsFunc(anchors, func(anchor string) bool { return strings.Contains(lines[line], key+": "+anchor) }) {
			return true
		}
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

// anchorsOfCredentials returns the YAML anchors, such as &db, whose aliases stand under a credential's name.
func anchorsOfCredentials(text string) (anchors []string) {
	for _, alias := range aliasInText.FindAllStringSubmatch(text, -1) {
		if isCredentialName(alias[1]) {
			anchors = append(anchors, "&"+alias[2])
		}
	}
	return anchors
}
