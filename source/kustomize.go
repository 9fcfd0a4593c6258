package source

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// copyDir is where the repository's files lie in the temporary folder.
const copyDir = "repo"

// A kustomizer copies a kustomization and all that it refers to.
type kustomizer struct {
	*loader
	job *job
	// seen has the folders that have been copied, by their paths in the copy.
	seen map[string]bool
	// remotes has the place in the copy of each remote repository, by URL and revision.
	remotes map[[2]string]string
	noticed map[string]bool
}

// A checkout is a repository, and where its files go in the copy.
type checkout struct {
	tree *repofs.Tree
	root string
}

func (l *loader) addKustomize(at folder, settings *api.Kustomize) {
	k := &kustomizer{loader: l, job: l.newJob(Kustomize), seen: map[string]bool{}, remotes: map[[2]string]string{}, noticed: map[string]bool{}}
	first := len(l.Inputs)
	k.job.dir = path.Join(copyDir, at.dir)
	k.job.main = k.addFolder(checkout{at.tree, copyDir}, at.dir, settings, func() diag.Position { return diag.Position{} })
	k.job.inputs = slices.Clip(l.Inputs[first:])
	build := []string{"build", "."}
	if cluster := l.clusterFlags("--helm-", settings.KubeVersion, settings.APIVersions); k.job.needsHelm {
		build = append(append(build, "--enable-helm"), cluster...)
	}
	k.job.commands = append(l.edits(settings), build)
}

// edits returns the calls of kustomize edit that Argo CD makes, but for those that
// name files. Each value follows "--", so that none can be taken for a flag.
func (l *loader) edits(s *api.Kustomize) (calls [][]string) {
	edit := func(command string, flags map[string]*bool, values ...string) {
		if len(values) == 0 {
			return
		}
		call := append([]string{"edit"}, strings.Fields(command)...)
		for _, flag := range data.Keys(flags) {
			if isTrue(flags[flag]) {
				call = append(call, flag)
			}
		}
		calls = append(calls, slices.Concat(call, []string{"--"}, values))
	}
	set := func(name, value string) {
		if value != "" {
			edit("set "+name, nil, value)
		}
	}
	pairs := func(entries map[string]string, expands bool) (all []string) {
		for _, key := range data.Keys(entries) {
			if expands {
				all = append(all, key+":"+l.variables.expand(entries[key]))
			} else {
				all = append(all, key+":"+entries[key])
			}
		}
		return all
	}
	var images, replicas []string
	for _, image := range s.Images {
		images = append(images, l.variables.expand(image))
	}
	for _, r := range s.Replicas {
		replicas = append(replicas, fmt.Sprintf("%s=%v", r.Name, r.Count))
	}

	set("nameprefix", s.NamePrefix)
	set("namesuffix", s.NameSuffix)
	edit("set image", nil, images...)
	edit("set replicas", nil, replicas...)
	edit("add label", map[string]*bool{
		"--force": s.ForceCommonLabels, "--without-selector": s.LabelWithoutSelector, "--include-templates": s.LabelIncludeTemplates,
	}, pairs(s.CommonLabels, true)...)
	edit("add annotation", map[string]*bool{"--force": s.ForceCommonAnnotations}, pairs(s.CommonAnnotations, isTrue(s.CommonAnnotationsEnvsubst))...)
	set("namespace", s.Namespace)
	return calls
}

// A kustomization is one file of that kind, while its references are checked.
type kustomization struct {
	*kustomizer
	checkout
	dir, file string
	text      string
}

// addFolder copies a folder's kustomization and all that it refers to, and returns
// what messages call that file. What is copied is what was checked, written again as
// JSON, so Kustomize cannot read the file in another way. Only the source's own
// folder has settings.
func (k *kustomizer) addFolder(from checkout, dir string, settings *api.Kustomize, referrer func() diag.Position) string {
	file := findFile(from.tree, dir, outline.KustomizationNames...)
	if file == "" {
		k.record(dir)
		if _, err := from.tree.ReadDir(dir); err != nil {
			k.failToFind(from.tree, dir, dir, referrer(), err)
		} else {
			k.fail(Broken, referrer(), "the folder %s has no kustomization.yaml", from.tree.Name(dir))
		}
		return from.tree.Name(dir)
	}
	names := slices.DeleteFunc(slices.Clone(outline.KustomizationNames), func(name string) bool { return findFile(from.tree, dir, name) == "" })
	if len(names) > 1 {
		k.fail(Broken, inFile(from.tree, file), "the folder has both %s and %s", names[0], names[1]).Cure = "remove one of them"
	}
	to := path.Join(from.root, dir, names[0])
	if k.seen[to] {
		return from.tree.Name(file)
	}
	k.seen[to] = true
	content := k.read(from.tree, file, Settings)
	if content == nil {
		return from.tree.Name(file)
	}
	own := &kustomization{k, from, dir, file, outline.Text(content.Data)}
	fields, err := k.cache.kustomization(content)
	if err != nil {
		k.fail(Broken, inFile(from.tree, file), "the kustomization cannot be read: %v", err)
		return from.tree.Name(file)
	}
	if settings != nil && fields != nil {
		own.addSettings(fields, settings)
	}
	own.check(fields)
	k.job.copies[to] = repofs.NewFile(asJSON(fields))
	return from.tree.Name(file)
}

// kustomization returns a copy of a file's fields. Many overlays share a base, which is parsed once.
func (c *Cache) kustomization(file *repofs.File) (object, error) {
	fields, err := c.kustomizations.Get(file.Sum, func() (fields object, _ error) {
		err := kubeyaml.Unmarshal([]byte(outline.Text(file.Data)), &fields)
		return fields, err
	})
	return runtime.DeepCopyJSON(fields), err
}

// addSettings adds the source's patches and components, which are then checked with the file's own.
func (k *kustomization) addSettings(fields object, settings *api.Kustomize) {
	add := func(key string, item any) {
		items, _ := fields.get(key).([]any)
		fields.remove(key)
		fields[key] = append(items, item)
	}
	for i := range settings.Patches {
		var patch any
		_ = kubeyaml.Unmarshal(asJSON(&settings.Patches[i]), &patch) // It has just been encoded.
		add("patches", patch)
	}
	for _, pattern := range settings.Components {
		if isTrue(settings.IgnoreMissingComponents) && findFile(k.tree, path.Join(k.dir, pattern), outline.KustomizationNames...) == "" {
			continue
		}
		for _, component := range k.expand(pattern) {
			if listed, _ := fields.get("components").([]any); !slices.Contains(listed, any(component)) {
				add("components", component)
			}
		}
	}
}

// expand returns the paths that kustomize edit finds for a pattern, which are not
// hidden ones. Anything else is returned as it is.
func (k *kustomization) expand(pattern string) (paths []string) {
	if !strings.ContainsAny(pattern, "*?[") || remote.MatchString(pattern) || path.IsAbs(pattern) {
		return []string{pattern}
	}
	matches, _ := fs.Glob(k.tree, path.Join(k.dir, pattern)) // One that is malformed matches nothing.
	for _, match := range matches {
		if !strings.HasPrefix(path.Base(match), ".") {
			paths = append(paths, path.Clean(k.relative(path.Join(k.root, match))))
		}
	}
	if len(paths) == 0 {
		return []string{pattern}
	}
	return paths
}

func (k *kustomization) check(fields object) {
	if k.localOnly {
		// These may fail without what is dropped, and no set depends on them.
		fields.remove("secretGenerator")
		fields.edit("configMapGenerator[]", func(generator any) any {
			if behavior := asObject(generator).text("behavior"); behavior == "merge" || behavior == "replace" {
				return nil
			}
			return generator
		})
	}
	k.addHelmCharts(fields)
	for _, key := range []string{"bases[]", "resources[]", "components[]"} {
		fields.editText(key, k.addResource)
	}
	for _, key := range []string{"generators[]", "transformers[]", "validators[]"} {
		fields.editText(key, k.inlinePlugins)
	}
	fields.editText("patchesStrategicMerge[]", func(entry string) string {
		if isInline(entry) {
			return neverURL(k.ownPatches(entry))
		}
		return k.addPatch(entry, false)
	})
	fields.edit("patches[]", k.checkPatch)
	k.addFiles(fields)
	if k.localOnly && fields != nil && fields.get("resources") == nil {
		fields["resources"] = []any{} // Kustomize refuses a kustomization of which nothing is left.
	}
}

func (k *kustomization) checkPatch(entry any) any {
	if file, isText := entry.(string); isText {
		return orNil(k.addPatch(file, false))
	}
	patch := asObject(entry)
	hasTarget := patch.get("target") != nil
	patch.editText("path", func(file string) string { return k.addPatch(file, hasTarget) })
	if !hasTarget {
		patch.editText("patch", k.ownPatches)
	}
	if k.localOnly && patch.text("path") == "" && patch.text("patch") == "" {
		return nil
	}
	return entry
}

// fileFields are the other fields that name a file, in a kustomization or in the
// settings of a built-in plugin. Kustomize would fetch a URL in any of them.
var fileFields = []string{
	"crds[]", "configurations[]", "openapi.path", "patchesJson6902[].path", "replacements[].path",
	"configMapGenerator[].envs[]", "configMapGenerator[].env", "secretGenerator[].envs[]", "secretGenerator[].env",
	"path", "paths[]", "targetFilePath", "envs[]", "env",
}

func (k *kustomization) addFiles(fields object) {
	for _, field := range fileFields {
		fields.editText(field, func(ref string) string {
			if field == "paths[]" && isInline(ref) {
				return neverURL(ref)
			}
			return k.addFile(ref, Settings, nil)
		})
	}
	for _, field := range []string{"configMapGenerator[].files[]", "secretGenerator[].files[]", "files[]"} {
		fields.editText(field, func(ref string) string {
			key, file, hasKey := strings.Cut(ref, "=")
			if !hasKey {
				key, file = path.Base(ref), ref
			}
			if copied := k.addFile(file, Values, nil); copied != "" {
				return key + "=" + copied
			}
			return ""
		})
	}
}

// isInline reports whether an entry is taken for a document, and not for a path or a URL.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// neverURL starts an inline patch with a blank line. Kustomize loads one that
// does not parse as if it were a path, and a URL may have a line break after its #.
func neverURL(patch string) string {
	if patch == "" {
		return ""
	}
	return "\n" + patch
}

// ownPatches drops, where only the local part is built, the patches for other kinds
// than Argo CD's own. Their targets may be among what was dropped.
func (k *kustomization) ownPatches(text string) string {
	if !k.localOnly {
		return text
	}
	var kept strings.Builder
	for _, document := range outline.Split(text) {
		if slices.ContainsFunc(outline.Of(document), func(r outline.Resource) bool { return strings.HasPrefix(r.Kind, "App") }) {
			kept.WriteString(document)
		}
	}
	return kept.String()
}

// needsOption gives a notice if Argo CD is not known to have a build option.
func (k *kustomization) needsOption(word, option, written, what string) {
	if strings.Contains(k.renderer.KustomizeBuildOptions, word) || k.noticed[word] {
		return
	}
	k.noticed[word] = true
	k.notice(diag.BuildOption, k.place(written), what+", which Argo CD builds only with the option "+option,
		"add it to kustomize.buildOptions in argocd-cm, and to kustomizeBuildOptions in the project file")
}
