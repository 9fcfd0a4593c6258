package source

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// longestPath is the most that Linux, and so Argo CD's repo server, can open.
const longestPath = 4096

// A folder is a source's folder. Its tree is nil if the files are not here.
type folder struct {
	tree *repofs.Tree
	dir  string
}

// addSource reads one source: its folder, its override files, and then what its tool needs.
func (l *loader) addSource(index int, source api.Source) {
	l.index, l.field = index, "spec.source"
	switch {
	case l.app.Spec.SourceHydrator != nil:
		l.field = "spec.sourceHydrator.syncSource"
	case len(l.app.Spec.Sources) > 0:
		l.field = fmt.Sprintf("spec.sources[%d]", index)
		l.checkRef(source.Ref, l.app.Spec.Sources[:index])
		if source.Path == "" && source.Chart == "" && source.Ref != "" {
			return
		}
	}
	if source.Path == "" && source.Chart == "" {
		l.fail(Broken, diag.Position{}, "the source has neither a path nor a chart").Cure = `write "path: ." for the top of the repository`
		return
	}
	if len(source.Path) > longestPath {
		l.fail(Broken, diag.Position{}, "the path is longer than %d bytes", longestPath).Field += ".path"
		return
	}
	problemsBefore := len(l.Problems)
	at, revision := l.openFolder(&source)
	l.variables = l.variablesOf(&source, revision)
	dropEmptySettings(&source)
	if at.tree != nil {
		source = l.applyOverrides(source, at)
	}
	tool := l.chooseTool(&source, at)
	l.Sources = append(l.Sources, Prepared{source, l.field, tool})
	settings, _ := source.MarshalJSON() // It has come from JSON or YAML. json.Marshal would scan the text again.
	l.settings = append(l.settings, settings)

	switch {
	case tool == Helm: // Its value files are inputs even if the chart is not here.
		l.addHelm(at, cmp.Or(source.Helm, &api.Helm{}))
	case tool == Plugin:
		l.addPlugin(at, source.Plugin)
	case at.tree == nil:
	case tool == Kustomize:
		l.addKustomize(at, cmp.Or(source.Kustomize, &api.Kustomize{}))
	case tool == Directory:
		l.addDirectory(at, cmp.Or(source.Directory, &api.Directory{}))
	}
	// Which settings matter to a build that cannot run is not known, so all do.
	if len(l.Problems) > problemsBefore {
		l.record(l.app.Name)
		l.recordBytes(settings)
	}
}

var validRef = regexp.MustCompile(`^[\w-]*$`)

func (l *loader) checkRef(ref string, before []api.Source) {
	if !validRef.MatchString(ref) {
		l.fail(Broken, diag.Position{}, "the ref %q may have only letters, digits, '_' and '-'", ref).Field += ".ref"
	} else if ref != "" && slices.ContainsFunc(before, func(s api.Source) bool { return s.Ref == ref }) {
		l.fail(Broken, diag.Position{}, "two sources have the ref %q", ref).Field += ".ref"
	}
}

// openFolder also returns the commit or the version that the files are from.
func (l *loader) openFolder(source *api.Source) (_ folder, revision string) {
	if source.Chart != "" && !strings.HasPrefix(source.RepoURL, ociScheme) {
		url := source.RepoURL
		if !strings.Contains(url, "://") {
			url = ociScheme + url
		}
		if chart := l.openChart(url, source.Chart, source.TargetRevision, diag.Position{}); chart != nil {
			return folder{chart.tree, "."}, chart.version
		}
		return folder{}, source.TargetRevision
	}
	tree := l.openRepo(source.RepoURL, source.TargetRevision, diag.Position{})
	if tree == nil {
		return folder{}, source.TargetRevision
	}
	revision, err := tree.Commit()
	if err != nil {
		revision, _ = tree.Digest() // A plain folder has neither.
	}
	dir, isFolder, err := tree.Resolve(path.Clean(source.Path))
	switch written := "the path " + source.Path; {
	case path.IsAbs(source.Path):
		l.fail(Broken, diag.Position{}, "%s is absolute", written).Field += ".path"
	case err != nil:
		problem := l.failToFind(tree, source.Path, source.Path, diag.Position{}, err)
		problem.Field += ".path"
	case !isFolder:
		problem := l.fail(NotFound, diag.Position{}, "%s is a file, and not a folder", written)
		problem.Field, problem.Cure = l.field+".path", "name its folder, and the file in directory.include"
	default:
		return folder{tree, dir}, revision
	}
	return folder{}, revision
}

// dropEmptySettings removes the blocks that Argo CD takes for absent, so that they
// choose no tool.
func dropEmptySettings(s *api.Source) {
	if h := s.Helm; h != nil && cmp.Or(h.Version, h.ReleaseName, h.Values, h.KubeVersion, h.Namespace) == "" && h.ValuesObject == nil &&
		len(h.ValueFiles)+len(h.Parameters)+len(h.FileParameters)+len(h.APIVersions) == 0 &&
		!slices.ContainsFunc([]*bool{h.PassCredentials, h.IgnoreMissingValueFiles, h.SkipCRDs, h.SkipTests, h.SkipSchemaValidation}, isTrue) {
		s.Helm = nil
	}
	if k := s.Kustomize; k != nil && cmp.Or(k.NamePrefix, k.NameSuffix, k.Version, k.Namespace, k.KubeVersion) == "" && !isTrue(k.IgnoreMissingComponents) &&
		len(k.Images)+len(k.Replicas)+len(k.CommonLabels)+len(k.CommonAnnotations)+len(k.Patches)+len(k.Components)+len(k.APIVersions) == 0 {
		s.Kustomize = nil
	}
	if d := s.Directory; d != nil && d.Include+d.Exclude == "" && !isTrue(d.Recurse) && !isTrue(d.DisableExtensionFilter) &&
		len(d.Jsonnet.ExtVars)+len(d.Jsonnet.TLAs)+len(d.Jsonnet.Libs) == 0 {
		s.Directory = nil
	}
}

func isTrue(setting *bool) bool { return setting != nil && *setting }

// instanceName is what Argo CD calls the Application outside its own API.
func (l *loader) instanceName() string {
	if l.app.Namespace == "" || l.app.Namespace == cmp.Or(l.renderer.Namespace, "argocd") {
		return l.app.Name
	}
	return l.app.Namespace + "_" + l.app.Name
}

// chooseTool takes the one that the source has settings for, or else the one that
// its folder has a file for.
func (l *loader) chooseTool(source *api.Source, at folder) Tool {
	var chosen []Tool
	for tool, hasSettings := range map[Tool]bool{
		Helm: source.Helm != nil, Kustomize: source.Kustomize != nil, Directory: source.Directory != nil, Plugin: source.Plugin != nil,
	} {
		if hasSettings {
			chosen = append(chosen, tool)
		}
	}
	switch slices.Sort(chosen); {
	case len(chosen) > 1:
		l.fail(Broken, diag.Position{}, "the source has settings for both %s and %s", chosen[0], chosen[1]).Cure = "remove one of them"
		return ""
	case len(chosen) == 1:
		return chosen[0]
	case at.tree != nil:
		return detectTool(at)
	case source.Chart != "":
		return Helm
	}
	return ""
}

// detectTool goes by the last file that marks a tool. To Argo CD, that is also one
// whose name only ends in Chart.yaml.
func detectTool(at folder) Tool {
	entries, _ := at.tree.ReadDir(at.dir) // Reading it as a directory reports any error.
	for _, entry := range slices.Backward(entries) {
		switch {
		case entry.IsDir():
		case slices.Contains(outline.KustomizationNames, entry.Name()):
			return Kustomize
		case strings.HasSuffix(entry.Name(), chartFile):
			return Helm
		}
	}
	return Directory
}
