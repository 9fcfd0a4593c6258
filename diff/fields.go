package diff

import (
	"fmt"
	"slices"

	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/source"
)

// steadyFields returns the differences, but for those in fields that differ from one render
// to the next on both sides. The second renders may be nil.
func (c *comparison) steadyFields(d *deployment, id source.ID, old, now, oldAgain, nowAgain *source.Resource) []Field {
	fields := resourceFields(old.Object, now.Object)
	if oldAgain == nil || nowAgain == nil || len(fields) == 0 {
		return fields
	}
	varies := map[string]int{}
	for _, pair := range [][2]*source.Resource{{old, oldAgain}, {now, nowAgain}} {
		walkResource("", pair[0].Object, pair[1].Object, shown, func(path string, _, _ any, _ secrecy) { varies[path]++ })
	}
	return slices.DeleteFunc(fields, func(f Field) bool {
		if varies[f.Path] == 2 {
			c.noteVolatile(d, id, f.Path)
		}
		return varies[f.Path] == 2
	})
}

// resourceFields returns the differences of two resources.
func resourceFields(before, after map[string]any) []Field {
	fields := []Field{}
	walkResource("", before, after, shown, func(path string, before, after any, level secrecy) {
		fields = append(fields, newField(path, before, after, level))
	})
	return fields
}

// walkResource is like [fielddiff.Walk], but matches the items of a list by their names if they all have one.
func walkResource(path string, before, after any, level secrecy, visit func(path string, before, after any, level secrecy)) {
	if fielddiff.Equal(before, after) {
		return
	}
	old, isObject := before.(map[string]any)
	if now, ok := after.(map[string]any); ok && isObject {
		for _, key := range fielddiff.DifferingKeys(old, now) {
			walkResource(fielddiff.Join(path, key), old[key], now[key], max(level.below(old, key), level.below(now, key)), visit)
		}
		return
	}
	oldItems, isList := before.([]any)
	newItems, ok := after.([]any)
	oldNames, oldNamed := namesOf(oldItems)
	newNames, newNamed := namesOf(newItems)
	switch {
	case ok && isList && oldNamed != nil && newNamed != nil:
		kept := func(names []string, other map[string]any) []any {
			var both []any
			for _, name := range names {
				if other[name] != nil {
					both = append(both, name)
				}
			}
			return both
		}
		for _, name := range append(oldNames, slices.DeleteFunc(slices.Clone(newNames), func(name string) bool { return oldNamed[name] != nil })...) {
			walkResource(path+"["+name+"]", oldNamed[name], newNamed[name], level, visit)
		}
		// The order counts in such lists as initContainers and env.
		if oldOrder, newOrder := kept(oldNames, newNamed), kept(newNames, oldNamed); !slices.Equal(oldOrder, newOrder) {
			visit(path+"[*].name", oldOrder, newOrder, shown)
		}
	case ok && isList && len(oldItems) == len(newItems):
		for i := range oldItems {
			walkResource(fmt.Sprintf("%s[%d]", path, i), oldItems[i], newItems[i], max(level.ofItem(oldItems, i), level.ofItem(newItems, i)), visit)
		}
	default:
		visit(path, before, after, level)
	}
}

// namesOf returns nil unless each item has a name of its own.
func namesOf(items []any) (names []string, byName map[string]any) {
	byName = map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || byName[name] != nil {
			return nil, nil
		}
		names, byName[name] = append(names, name), item
	}
	return names, byName
}
