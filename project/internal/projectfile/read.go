package projectfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/suggest"
	"github.com/appset/appset/internal/yamlread"
)

// Read reads a project file. The name is for messages, and dir is the file's
// folder as a path from the top of the repository.
func Read(name, dir string, content []byte) (*File, error) {
	r := &reader{name: name, dir: dir}
	root := r.parse(content)
	if root != nil {
		r.checkVersion(root)
	}
	var file File
	if len(r.errs) == 0 {
		r.decode(root, reflect.ValueOf(&file).Elem(), "")
	}
	if len(r.errs) == 0 {
		r.check(&file)
	}
	if len(r.errs) > 0 {
		return nil, errors.Join(r.errs...)
	}
	return &file, nil
}

type reader struct {
	name, dir string
	errs      []error
}

// limits are fixed, since the file that could change them is not yet read.
var limits = config.Limits{InputBytes: 4 << 20}.OrDefault()

func (r *reader) position(node *yaml.Node) diag.Position {
	return diag.Position{File: r.name, Line: node.Line, Column: node.Column}
}

// A problem is an error that has been recorded, and may still be given a hint.
type problem diag.Diagnostic

func (r *reader) errorf(at diag.Position, field, format string, args ...any) *problem {
	d := Errorf(at, format, args...)
	d.Field = field
	r.errs = append(r.errs, d)
	return (*problem)(d)
}

func (r *reader) yamlError(err *yamlread.Error) {
	r.errorf(diag.Position{File: r.name, Line: err.Line, Column: err.Column}, "", "%s", err.Message).Hint = err.Hint
}

// parse returns the file's one document, or nil after an error.
func (r *reader) parse(content []byte) *yaml.Node {
	var documents []*yaml.Node
	text, err := yamlread.Text(content, limits)
	if err == nil {
		documents, err = yamlread.Documents(text, limits)
	}
	documents = slices.DeleteFunc(documents, isNull)
	switch {
	case err != nil:
		r.yamlError(err)
		return nil
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.MappingNode}
	case len(documents) > 1:
		r.errorf(r.position(documents[1]), "", "the project file has a second document")
		return nil
	}
	// Reading the values finds repeated keys, and aliases that expand without bound.
	values := yamlread.Reader{Limits: limits}
	if _, err := values.Value(documents[0]); err != nil {
		r.yamlError(err)
	}
	for _, duplicate := range values.Duplicates {
		r.yamlError(duplicate)
	}
	return documents[0]
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// checkVersion comes first, since the keys of another version would all be unknown.
func (r *reader) checkVersion(root *yaml.Node) {
	if _, node, found := yamlread.Find(root, []string{"version"}); found && node.Value != strconv.Itoa(Version) {
		r.errorf(r.position(node), "version", "this appset reads version %d of the format, and not %q", Version, node.Value).
			Hint = fmt.Sprintf("write version: %d, or use a newer appset", Version)
	}
}

// decode stores a node in v. The field is its path, for messages.
func (r *reader) decode(node *yaml.Node, v reflect.Value, field string) {
	at := r.position(node)
	node = cmp.Or(node.Alias, node)
	if isNull(node) {
		r.errorf(at, field, "the value is missing").Hint = "give it one, or remove the key"
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *Text:
		*target = Text{r.text(node, field), at}
	case *Path:
		*target = Path{r.path(node, field), at}
	case *Code:
		*target = r.code(node, field)
	case *Limits:
		*target = r.limits(node, field)
	case *map[string]any:
		*target = scalarOrMap[map[string]any](r, node, field, "a map")
	case *bool:
		*target = scalarOrMap[bool](r, node, field, "true or false")
	case **bool:
		value := scalarOrMap[bool](r, node, field, "true or false")
		*target = &value
	case *int:
		*target = Version // checkVersion has compared it
	default:
		if v.Kind() == reflect.Slice {
			r.decodeList(node, v, field)
		} else {
			r.decodeStruct(node, v, field)
		}
	}
}

func scalarOrMap[T any](r *reader, node *yaml.Node, field, want string) T {
	value, _ := (&yamlread.Reader{Limits: limits}).Value(node) // parse has reported any error
	typed, ok := value.(T)
	if !ok {
		r.errorf(r.position(node), field, "want %s", want)
	}
	return typed
}

// text returns a scalar as it is written, so that the release 2.10 is not 2.1.
func (r *reader) text(node *yaml.Node, field string) string {
	if node.Kind != yaml.ScalarNode || node.Value == "" {
		r.errorf(r.position(node), field, "want a string that is not empty")
	}
	return node.Value
}

func (r *reader) path(node *yaml.Node, field string) string {
	name, err := Resolve(r.dir, r.text(node, field))
	if err != nil {
		r.errorf(r.position(node), field, "%v", err)
	}
	return name
}

// Resolve returns the path from the top of the repository for one that is
// written in a project file in the folder dir.
func Resolve(dir, written string) (string, error) {
	name := path.Join(dir, written)
	switch {
	case strings.Contains(written, "://"):
		return "", errors.New("want a path in the repository; a project file cannot use the network")
	case strings.Contains(written, `\`):
		return "", fmt.Errorf("write the path %s with forward slashes", written)
	case path.IsAbs(written) || !fs.ValidPath(name):
		return "", fmt.Errorf("the path %q leads outside the repository; write it relative to the project file", written)
	}
	return name, nil
}

func (r *reader) code(node *yaml.Node, field string) Code {
	code, err := parseCode(node.Value)
	if err != nil {
		r.errorf(r.position(node), field, "%v", err)
	}
	return Code(code)
}

func (r *reader) limits(node *yaml.Node, field string) Limits {
	changed := Limits{}
	for _, pair := range r.pairs(node, field) {
		n, err := parseLimit(pair.key.Value, pair.value.Value)
		if err != nil {
			r.errorf(r.position(pair.key), field+"."+pair.key.Value, "%v", err).Hint = otherName(pair.key.Value, limitNames())
		}
		changed[pair.key.Value] = n
	}
	return changed
}

func otherName(name string, known []string) string {
	if slices.Contains(known, name) {
		return ""
	}
	return suggest.Hint(name, known)
}

func (r *reader) decodeList(node *yaml.Node, v reflect.Value, field string) {
	if node.Kind != yaml.SequenceNode {
		r.errorf(r.position(node), field, "want a list").Hint = "put the value in brackets, or start each item with a hyphen"
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		r.decode(item, v.Index(i), fmt.Sprintf("%s[%d]", field, i))
	}
}

type pair struct{ key, value *yaml.Node }

// pairs returns the entries of a map. Those of its merge keys come first, so
// that its own override them.
func (r *reader) pairs(node *yaml.Node, field string) []pair {
	if node.Kind != yaml.MappingNode {
		r.errorf(r.position(node), field, "want a map")
		return nil
	}
	var merged, own []pair
	for i := 1; i < len(node.Content); i += 2 {
		key, value := node.Content[i-1], cmp.Or(node.Content[i].Alias, node.Content[i])
		switch {
		case key.ShortTag() != "!!merge":
			own = append(own, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			for _, item := range slices.Backward(value.Content) {
				merged = append(merged, r.pairs(cmp.Or(item.Alias, item), field)...)
			}
		default:
			merged = append(merged, r.pairs(value, field)...)
		}
	}
	return append(merged, own...)
}

func (r *reader) decodeStruct(node *yaml.Node, v reflect.Value, field string) {
	keys, before := keysOf(v.Type()), len(r.errs)
	for _, pair := range r.pairs(node, field) {
		i := slices.IndexFunc(keys, func(k key) bool { return k.name == pair.key.Value })
		if i < 0 {
			r.errorf(r.position(pair.key), field, "unknown key %q", pair.key.Value).Hint = unknownKeyHint(pair.key.Value, keys)
			continue
		}
		r.decode(pair.value, v.FieldByIndex(keys[i].Index), strings.TrimPrefix(field+"."+keys[i].name, "."))
	}
	for _, k := range keys {
		// A misspelt key would be reported twice.
		if k.required && len(r.errs) == before && v.FieldByIndex(k.Index).IsZero() {
			d := r.errorf(r.position(node), field, "the key %q is missing", k.name)
			if k.name == "version" {
				d.Hint = fmt.Sprintf("start the file with version: %d", Version)
			}
		}
	}
	if source, ok := v.Addr().Interface().(*Source); ok {
		source.At = r.position(node)
	}
}

// flagOnly holds the keys that people will try, for what only a flag can turn on.
var flagOnly = []string{"fetch", "live", "plugin", "plugins", "token", "tokens"}

func unknownKeyHint(name string, keys []key) string {
	if slices.Contains(flagOnly, name) {
		return "a pull request can change this file, so only the flag --" + strings.TrimSuffix(name, "s") + " does that"
	}
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	return cmp.Or(suggest.Hint(name, names), "the keys here are "+strings.Join(names, ", "))
}

// A key is a field of a struct that the file can set.
type key struct {
	reflect.StructField
	name     string
	required bool
}

func keysOf(t reflect.Type) (keys []key) {
	for _, f := range reflect.VisibleFields(t) {
		if tag, ok := f.Tag.Lookup("key"); ok {
			name, required := strings.CutSuffix(tag, ",required")
			keys = append(keys, key{f, name, required})
		}
	}
	return keys
}
