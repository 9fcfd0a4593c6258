package source

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// IsSkipped reports whether a file has the marker that keeps Argo CD from reading it.
func IsSkipped(content []byte) bool {
	return strings.Contains(outline.Text(content), "+argocd:skip-file-rendering")
}

var manifestExtensions = []string{".yaml", ".yml", ".json", ".jsonnet"}

// addDirectory reads a folder of plain manifests and Jsonnet.
func (l *loader) addDirectory(at folder, settings *api.Directory) {
	j := l.newJob(Directory)
	isIncluded, isExcluded := matcher(settings.Include), matcher(settings.Exclude)
	jsonnet := settings.Jsonnet
	jsonnet.ExtVars, jsonnet.TLAs = slices.Clone(jsonnet.ExtVars), slices.Clone(jsonnet.TLAs) // Each evaluation changes them.
	var walk func(dir, below string)
	walk = func(dir, below string) {
		for _, entry := range l.list(at.tree, dir) {
			name, relative := path.Join(dir, entry.Name()), path.Join(below, entry.Name())
			switch {
			case entry.IsDir() && isTrue(settings.Recurse):
				walk(name, relative)
			case entry.IsDir():
				if isExcluded(relative + "/*.yaml") { // Argo CD would not look there anyway, but the folder is meant to be left out.
					l.excludeFolder(at.tree, name)
				}
			case !isTrue(settings.DisableExtensionFilter) && !slices.Contains(manifestExtensions, path.Ext(name)):
			case settings.Exclude != "" && isExcluded(relative):
				l.Excluded = append(l.Excluded, at.tree.Name(name))
			case settings.Include != "" && !isIncluded(relative):
			default:
				l.addManifest(j, at, name, &jsonnet)
			}
		}
	}
	walk(at.dir, "")
}

func (l *loader) excludeFolder(tree *repofs.Tree, dir string) {
	_ = fs.WalkDir(tree, dir, func(name string, _ fs.DirEntry, err error) error { // What cannot be listed is not deployed either.
		l.Excluded = append(l.Excluded, tree.Name(name))
		return err
	})
}

// matcher returns the test for a pattern, in which a star crosses slashes. As in
// Argo CD, one that is malformed matches nothing.
func matcher(pattern string) func(string) bool {
	compiled, err := glob.Compile(pattern)
	return func(name string) bool { return err == nil && compiled.Match(name) }
}

func (l *loader) addManifest(j *job, at folder, name string, jsonnet *api.Jsonnet) {
	resolved, isFolder, err := at.tree.Resolve(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.failToFind(at.tree, name, "the link "+name, inFile(at.tree, name), err)
	}
	if err != nil || isFolder { // Argo CD passes over a link to nothing, or to a folder.
		return
	}
	file := l.read(at.tree, resolved, Manifest)
	if file == nil {
		return
	}
	switch in := l.Inputs[len(l.Inputs)-1]; {
	case IsSkipped(file.Data):
	case path.Ext(name) == ".jsonnet":
		l.Inputs[len(l.Inputs)-1].Role = Template
		if output, ok := l.evaluateJsonnet(at, name, jsonnet); ok {
			l.record(output)
			l.settings = append(l.settings, []byte(output))
			j.files = append(j.files, plainFile{in, output, jsonnetOutput})
		}
	case path.Ext(name) == ".json":
		j.files = append(j.files, plainFile{Input: in, format: jsonFile})
	default:
		j.files = append(j.files, plainFile{Input: in, format: yamlFile})
	}
}

// A plainFile is one whose resources need no program.
type plainFile struct {
	Input
	output string // what Jsonnet gave
	format format
}

type format int

const (
	yamlFile format = iota
	jsonFile
	jsonnetOutput
)

// plainResources decodes the files of a directory.
func (j *job) plainResources() (all []Resource, _ error) {
	for _, file := range j.files {
		objects, line, err := file.decode()
		if err != nil {
			return nil, &Unknown{Reason: Broken, Field: j.field, Position: diag.Position{File: file.File, Line: line}, Message: err.Error()}
		}
		for _, object := range objects {
			resource := j.newResource(object, file.File)
			if file.format != jsonnetOutput {
				resource.Manifest = &file.Input
			}
			all = append(all, resource)
		}
	}
	return all, nil
}

// decode returns a file's resources, or an error and its line.
func (f plainFile) decode() (objects []object, line int, err error) {
	text := outline.Text(f.Content())
	switch f.format {
	case jsonnetOutput:
		objects, err = decodeJSON(f.output, true)
		return objects, 0, err
	case jsonFile:
		objects, err = decodeJSON(text, false)
		return objects, 0, err
	}
	objects, line, err = decodeYAML(text)
	// A file of another kind, such as a chart's values, is passed over.
	looksLikeManifest := strings.Contains(text, "apiVersion:") && strings.Contains(text, "kind:") && strings.Contains(text, "metadata:")
	if objects == nil && !looksLikeManifest {
		return nil, 0, nil
	}
	return objects, line, err
}
