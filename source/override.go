package source

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/outline"
)

// applyOverrides returns a source with the override files of its folder merged in.
func (l *loader) applyOverrides(source api.Source, at folder) api.Source {
	merged := source
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + l.instanceName() + ".yaml"} {
		name = findFile(at.tree, at.dir, name)
		if name == "" {
			continue
		}
		file := l.read(at.tree, name, Settings)
		if file == nil {
			continue
		}
		var fields, patch map[string]any
		_ = json.Unmarshal(asJSON(&merged), &fields) // It has just been encoded.
		err := kubeyaml.Unmarshal([]byte(outline.Text(file.Data)), &patch)
		var next api.Source
		if err == nil {
			err = json.Unmarshal(asJSON(override(fields, patch, reflect.TypeFor[api.Source]())), &next)
		}
		if err != nil {
			l.fail(Broken, inFile(at.tree, name), "the override file cannot be read: %v", err)
			continue
		}
		merged = next
		for key := range asObject(object(patch).get("helm")) {
			l.overrides = append(l.overrides, overriddenField{strings.ToLower(l.field + ".helm." + key), inFile(at.tree, name)})
		}
	}
	merged.RepoURL, merged.Path, merged.Chart, merged.TargetRevision = source.RepoURL, source.Path, source.Chart, source.TargetRevision
	return merged
}

// An overriddenField is one of Helm's settings, in lower case, and the override file that gives it.
type overriddenField struct {
	field string
	at    diag.Position
}

// placeInOverrides moves each problem with a setting that an override file has given to that file.
func (l *loader) placeInOverrides() {
	for _, problem := range l.Problems {
		for _, o := range slices.Backward(l.overrides) {
			if problem.Position.File == "" && strings.HasPrefix(strings.ToLower(problem.Field), o.field) {
				problem.Position = o.at
			}
		}
	}
}

// override returns what becomes of a value of a type. Argo CD applies a JSON merge
// patch, and then decodes the result over the old source. So a null changes nothing,
// an item of a list keeps the fields of the old item in its place, and a key has any
// letter case. Argo CD Image Updater relies on that when it writes "forcestring".
func override(old, patch any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch patch := patch.(type) {
	case nil:
		return old
	case []any:
		oldItems, _ := old.([]any)
		for i := range patch {
			var oldItem any
			if i < len(oldItems) {
				oldItem = oldItems[i]
			}
			if t.Kind() == reflect.Slice {
				patch[i] = override(oldItem, patch[i], t.Elem())
			}
		}
	case map[string]any:
		if t.Kind() != reflect.Struct && t != reflect.TypeFor[map[string]string]() {
			return mergePatch(old, patch)
		}
		fields := map[string]any{}
		maps.Copy(fields, asObject(old))
		for _, key := range data.Keys(patch) {
			if name, fieldType := fieldLike(t, key); fieldType != nil && patch[key] != nil {
				fields[name] = override(fields[name], patch[key], fieldType)
			}
		}
		return fields
	}
	return patch
}

// fieldLike returns the name and the type of what a key sets in a map or a struct, if anything.
func fieldLike(t reflect.Type, key string) (string, reflect.Type) {
	if t.Kind() == reflect.Map {
		return key, t.Elem()
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); strings.EqualFold(name, key) {
			return name, field.Type
		}
	}
	return "", nil
}

// mergePatch applies a JSON merge patch to free-form values.
func mergePatch(old, patch any) any {
	changes, isObject := patch.(map[string]any)
	if !isObject {
		return patch
	}
	fields := map[string]any{}
	maps.Copy(fields, asObject(old))
	for key, change := range changes {
		fields[key] = mergePatch(fields[key], change)
		if change == nil {
			delete(fields, key)
		}
	}
	return fields
}
