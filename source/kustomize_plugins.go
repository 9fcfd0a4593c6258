package source

import (
	"cmp"
	"slices"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/internal/outline"
)

// inlinePlugins returns the checked settings of the built-in plugins that an
// entry has or names, as inline text.
func (k *kustomization) inlinePlugins(entry string) string {
	text := entry
	if !isInline(entry) {
		text = k.readPlugins(entry, map[folder]bool{})
	}
	var checked strings.Builder
	for _, document := range outline.Split(text) {
		var settings object
		err := kubeyaml.Unmarshal([]byte(document), &settings)
		kind, _ := settings["kind"].(string)
		switch {
		case err != nil:
			k.fail(Broken, k.place(entry), "the settings of a plugin cannot be read: %v", err)
		case settings == nil:
		case settings["apiVersion"] != "builtin" || strings.HasSuffix(kind, "List") || strings.HasPrefix(kind, "Helm"):
			k.addFolderInputs(k.tree, k.dir) // The program may read any file beside it.
			k.needsPlugin(entry, "the plugin "+cmp.Or(kind, entry), "runs a program")
		default:
			k.addFiles(settings)
			checked.WriteString("---\n" + string(asJSON(settings)) + "\n")
		}
	}
	return checked.String()
}

// readPlugins returns the settings in a file, or in the files that a folder's kustomization lists.
func (k *kustomization) readPlugins(ref string, seen map[folder]bool) string {
	found := k.resolve(ref)
	if !found.isFolder {
		if file := k.readFound(found, Settings); file != nil {
			return outline.Text(file.Data)
		}
		return ""
	}
	var fields struct {
		APIVersion, Kind string
		Metadata         any
		Resources        []string
	}
	name := findFile(found.tree, found.name, outline.KustomizationNames...)
	if name == "" || seen[folder{found.tree, found.name}] {
		k.fail(Broken, k.place(ref), "the folder %s has no kustomization.yaml, or is listed twice", ref)
		return ""
	}
	seen[folder{found.tree, found.name}] = true
	file := k.read(found.tree, name, Settings)
	if file == nil {
		return ""
	}
	inner := &kustomization{k.kustomizer, found.checkout, found.name, name, outline.Text(file.Data)}
	if kubeyaml.UnmarshalStrict([]byte(inner.text), &fields) != nil || slices.ContainsFunc(fields.Resources, isInline) {
		// Its patches could write a URL into the settings after they are checked.
		k.addFolderInputs(found.tree, found.name)
		k.needsPlugin(ref, "the folder "+ref, "builds the settings of plugins")
		return ""
	}
	var all strings.Builder
	for _, resource := range fields.Resources {
		all.WriteString("\n---\n" + inner.readPlugins(resource, seen))
	}
	return all.String()
}

// needsPlugin drops or refuses what would run a program of the repository's choosing.
func (k *kustomization) needsPlugin(written, what, why string) {
	if k.localOnly {
		k.LeftOut = append(k.LeftOut, what)
		return
	}
	k.fail(NeedsPlugin, k.place(written), "%s %s, and no file can turn on a plugin", what, why)
}
