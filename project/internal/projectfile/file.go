// Package projectfile defines the format of .appset.yaml. The structs are its
// one description: both the reader and the JSON Schema are derived from them.
package projectfile

import (
	"fmt"

	"github.com/appset/appset/diag"
)

// Name is the name of the project file.
const Name = ".appset.yaml"

// Version is the only version of the format so far.
const Version = 1

// File is a whole project file.
type File struct {
	Version int `key:"version,required" doc:"The version of this format."`
	Settings
	Installations []Installation `key:"installations" doc:"Separate Argo CD installations. Each takes the settings above unless it has its own."`
}

// Installation is one Argo CD, within which the names of Applications must differ.
type Installation struct {
	Name Text `key:"name,required" doc:"The name that messages and --installation use."`
	Settings
}

// Settings are what the top of the file and each installation can say. A nil
// list is one that was not written.
type Settings struct {
	Paths                 []Path    `key:"paths" doc:"The files and folders to search for roots. With neither paths nor sources, the project file's folder is searched."`
	Sources               []Source  `key:"sources" doc:"The Kustomize folders and Helm charts that are applied by hand. A parent that deploys one wins."`
	Exclude               []Text    `key:"exclude" doc:"Globs for the paths that a search passes over."`
	Skip                  []Text    `key:"skip" doc:"The sets that are not run, by NAME, NAMESPACE/NAME, file or source. Each gets a notice."`
	Clusters              []Path    `key:"clusters" doc:"Files of cluster Secrets, or of what appset clusters prints. An empty list leaves only in-cluster."`
	Params                []RowFile `key:"params" doc:"Files of rows for the generators that would call a service."`
	Repos                 []Repo    `key:"repos" doc:"Folders of this repository that stand for other URLs."`
	Branch                Text      `key:"branch" doc:"The one branch that the work tree stands for. Any other is read from the clone."`
	Namespace             Text      `key:"namespace" doc:"The namespace of sets that name none."`
	Target                Text      `key:"target" doc:"The Argo CD release, or a file with its Application CRD, ApplicationSet CRD or both. Fields that it would strip are refused."`
	ArgoCD                *bool     `key:"argocd" doc:"Do as stock Argo CD does: refuse the additions and reproduce the differences."`
	NewGlobbing           *bool     `key:"newGlobbing" doc:"Read git.files patterns as globs in which only ** crosses a slash."`
	KubeVersion           Text      `key:"kubeVersion" doc:"The cluster's version of Kubernetes, for Helm."`
	APIVersions           []Text    `key:"apiVersions" doc:"The cluster's API versions, for Helm, as GROUP/VERSION or GROUP/VERSION/KIND."`
	KustomizeBuildOptions Text      `key:"kustomizeBuildOptions" doc:"Argo CD's setting kustomize.buildOptions."`
	ControllerPolicy      Text      `key:"controllerPolicy" doc:"The ApplicationSet controller's own policy, if it overrides each set's applicationsSync."`
	Opaque                []Text    `key:"opaque" doc:"Globs for the names of Applications that are never rendered here. A plan names them, and they meet no gate."`
	Strict                *bool     `key:"strict" doc:"Make each warning an error."`
	Deny                  []Code    `key:"deny" doc:"The codes of warnings and notices that are errors."`
	Allow                 []Code    `key:"allow" doc:"The codes of warnings and notices that are not reported."`
	Limits                Limits    `key:"limits" doc:"Changed limits, such as Rows: 5000 or RunBytes: 256Mi."`
}

// Source is a Kustomize folder or a Helm chart.
type Source struct {
	Kustomize   Path           `key:"kustomize" doc:"A folder with a kustomization."`
	Helm        Path           `key:"helm" doc:"The folder of a chart."`
	ValueFiles  []Path         `key:"valueFiles" doc:"The chart's value files. Later ones win."`
	Values      map[string]any `key:"values" doc:"The chart's values, which win over its value files."`
	ReleaseName Text           `key:"releaseName" doc:"The name of the chart's release. The default is the name of its folder."`
	LocalOnly   bool           `key:"localOnly" doc:"Leave out what needs the network or a plugin, such as remote bases and missing dependencies, and build the rest."`

	At diag.Position
}

// Folder returns the folder of the kustomization or the chart.
func (s Source) Folder() Path {
	if s.Helm.Value != "" {
		return s.Helm
	}
	return s.Kustomize
}

// RowFile supplies the rows of one kind of generator.
type RowFile struct {
	Kind Text `key:"kind,required" doc:"The kind of generator, such as pullRequest."`
	Set  Text `key:"set" doc:"The one set that gets these rows, as NAME or NAMESPACE/NAME. Without it, all other sets get them."`
	File Path `key:"file,required" doc:"A file with a list of rows, or a folder that appset params --save-rows has written."`
}

// Repo is a folder that stands for a repository or an OCI artifact.
type Repo struct {
	URL Text `key:"url,required" doc:"The URL as a generator names it."`
	Dir Path `key:"dir,required" doc:"The folder that stands for it, or . for the project file's own."`
}

// Text is a string and the place where it is written.
type Text struct {
	Value string
	At    diag.Position
}

// Path is written relative to the project file. Once it has been read, its
// Value is a clean slash-separated path from the top of the repository.
type Path Text

// Code is the code of a diagnostic, or "all".
type Code diag.Code

// Limits holds the changed limits, by the names of the fields of appset.Limits.
type Limits map[string]int64

// Errorf returns an error about a place in the project file.
func Errorf(at diag.Position, format string, args ...any) *diag.Diagnostic {
	return &diag.Diagnostic{Severity: diag.Error, Code: diag.Project, Position: at, Message: fmt.Sprintf(format, args...)}
}
