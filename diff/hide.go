package diff

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/internal/schema"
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
	credentialName = regexp.MustCompile(`(?i)(pass(word|wd|phrase|code)?|pwd|secret|token|credential|creds|dsn|connection.?string|webhook.?url|authorization|dockerconfigjson|` +
		`(api|access|secret|private|license|encryption|signing|master|auth|account|client|app|admin|root|ssh|tls).?key)s?(.?(hash|base|base64|b64|data|value))?\d*$|(^|\.)passwords\.[\w-]+$|` +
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
	if pointer, isPatch := object["path"].(string); isPatch && object["op"] != nil {
		name = path.Base(pointer)
	}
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

// ofItem returns the secrecy of a list's item. It may follow a flag such as --password,
// or be the Helm parameter env[0].value where env[0].name is a credential's.
func (s secrecy) ofItem(items []any, i int) secrecy {
	if i > 0 {
		if flag, _ := items[i-1].(string); strings.HasPrefix(flag, "-") && isCredentialName(flag) {
			return max(s, credential)
		}
	}
	if variable, isValue := strings.CutSuffix(textAt(items[i], "name"), "].value"); isValue && slices.ContainsFunc(items, func(other any) bool {
		return textAt(other, "name") == variable+"].name" && isCredentialName(textAt(other, "value"))
	}) {
		return max(s, credential)
	}
	return s
}

// textAt returns a string field of an object, or "".
func textAt(object any, key string) string {
	fields, _ := object.(map[string]any)
	text, _ := fields[key].(string)
	return text
}

// newField hides what must be hidden of two values.
func newField(at string, before, after any, level secrecy) Field {
	secrets, credentials := &masker{from: secret}, &masker{from: credential}
	hide := func(value any) any {
		if forText := credentials.mask(value, level); !fielddiff.Equal(forText, value) {
			return Hidden{secrets.mask(value, level), forText}
		}
		return value
	}
	return Field{at, hide(before), hide(after)}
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
