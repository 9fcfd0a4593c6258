// Package draft writes a project file with comments, and the samples that it names.
package draft

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/clusterfile"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/internal/generators"
	"github.com/appset/appset/params"
	"github.com/appset/appset/project/internal/projectfile"
)

// SamplesDir is where the samples go.
const SamplesDir = ".appset"

// InventedMark starts a line at the top of each file of samples.
const InventedMark = "# INVENTED"

// Settings are all that a draft says.
type Settings struct {
	Namespace, KustomizeBuildOptions, ControllerPolicy string
	NewGlobbing, ArgoCD                                bool

	// ClusterFiles hold the repository's own Secrets.
	ClusterFiles   []string
	SampleClusters []generator.Cluster
	SampleRows     []Row
	// Repos has the URLs that this repository is taken to stand for.
	Repos []string
	Skip  []Entry

	// Charts are applied by hand, as far as the repository shows.
	Charts []Chart
	// Installations each have some of the roots. One named main has all others.
	Installations []Installation
}

// An Entry is an item of a list, and the comment that explains it.
type Entry struct{ Value, Comment string }

// A Row is an invented row, for one kind of generator in one set.
type Row struct {
	Kind, Set string
	Params    params.Map
}

// A Chart is a Helm chart that no Application deploys.
type Chart struct {
	Dir       string
	LocalOnly bool
}

// An Installation has the roots at some paths.
type Installation struct {
	Name  string
	Paths []string
}

// A File is the project file or a file of samples.
type File struct {
	Path    string // slash-separated, from the top of the repository
	Content []byte
}

// A writer writes one draft.
type writer struct {
	strings.Builder
	exists func(path string) bool
	indent string
	files  []File
	notes  []string
}

// Files returns the samples and last the project file, and notes on how to replace
// the samples. No sample gets a path that exists.
func (s *Settings) Files(exists func(path string) bool) (files []File, notes []string) {
	w := &writer{exists: exists}
	w.comment("This file tells appset where Argo CD's roots are and what their sets need, so that its commands take no arguments. " +
		"Paths are relative to it. 'appset schema --project' prints all that it can say.")
	w.line("version: %d", projectfile.Version)
	w.setting("namespace", s.Namespace, "The namespace of the sets that name none.")
	if s.ArgoCD {
		w.section("argocd: true", "No set uses an addition, so each gets just what a stock Argo CD gives. Remove this to use one.")
	}
	const shown = "The repository's settings for Argo CD have this."
	if s.NewGlobbing {
		w.section("newGlobbing: true", shown)
	}
	w.setting("kustomizeBuildOptions", s.KustomizeBuildOptions, shown)
	w.setting("controllerPolicy", s.ControllerPolicy, shown+" It overrides each set's applicationsSync.")
	w.section(`# target: "3.6"`, "Name your release of Argo CD, to refuse the fields that it would strip.")

	clusters := slices.Clone(s.ClusterFiles)
	if s.SampleClusters != nil {
		const how = "kubectl -n argocd get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml | appset clusters"
		file := w.addSample("clusters", "clusters", "Replace this file with what this prints:\n#   "+how, string(clusterfile.Marshal(s.SampleClusters)))
		clusters = append(clusters, file)
		w.notes = append(w.notes, fmt.Sprintf("The clusters in %s are invented. For the real ones, run: %s > %[1]s", file, how))
	}
	w.list("clusters", "The clusters that Argo CD knows, besides those whose Secrets an Application deploys.", uncommented(clusters...))
	w.writeRows(s.SampleRows)
	if len(s.Repos) > 0 {
		w.section("repos:", "These are none of the repository's remotes, but the paths that are named for them lie here.")
	}
	for _, url := range s.Repos {
		w.line("- url: %s", scalar(url))
		w.line("  dir: .")
	}
	w.list("skip", "The sets that cannot run here. Each gets a notice, and a plan calls it unknown when its inputs change.", s.Skip)
	w.writeRoots(s)
	return append(w.files, File{projectfile.Name, []byte(w.String())}), w.notes
}

func (w *writer) writeRoots(s *Settings) {
	charts := slices.Clone(s.Charts)
	var taken []string
	if len(s.Installations) > 0 {
		w.section("installations:", "Some roots give sets or Applications of the same name, so they are taken to be for separate installations of Argo CD.")
	}
	for _, in := range s.Installations {
		w.startInstallation(in.Name)
		w.list("paths", "", uncommented(in.Paths...))
		isOwn := func(c Chart) bool {
			return slices.ContainsFunc(in.Paths, func(dir string) bool { return strings.HasPrefix(c.Dir+"/", dir+"/") })
		}
		w.writeCharts(slices.DeleteFunc(slices.Clone(charts), func(c Chart) bool { return !isOwn(c) }))
		charts = slices.DeleteFunc(charts, isOwn)
		taken = append(taken, in.Paths...)
	}
	if len(s.Installations) > 0 {
		w.startInstallation("main")
	}
	w.list("paths", "The files and folders to search for roots. What a root deploys is followed from there.", uncommented("."))
	for i := range taken {
		taken[i] = globEscapes.Replace(taken[i])
	}
	w.list("exclude", "", uncommented(taken...))
	w.writeCharts(charts)
}

// startInstallation starts an item of installations, and indents the keys that follow.
func (w *writer) startInstallation(name string) {
	w.indent = ""
	w.line("- name: %s", scalar(name))
	w.indent = "  "
}

var globEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

func (w *writer) writeCharts(charts []Chart) {
	if len(charts) > 0 {
		w.section("sources:", "No Application deploys these charts. Give each the valueFiles that you install it with.")
	}
	for _, chart := range charts {
		w.line("- helm: %s", scalar(chart.Dir))
		if chart.LocalOnly {
			w.line("  localOnly: true")
		}
	}
}

// writeRows names a file of rows for each kind, and one for each set that needs another.
func (w *writer) writeRows(rows []Row) {
	if len(rows) > 0 {
		w.section("params:", "The rows of the generators that would call a service.")
	}
	general := map[string]string{} // It has the file of each kind that serves all sets without their own.
	for _, row := range rows {
		text, _ := encode.Text(encode.YAML, []any{row.Params}) // It holds only plain data.
		known := len(w.files)
		file := w.addSample(row.Kind, row.Kind+" rows", "Put the real rows here, and remove this comment.", text)
		if len(w.files) > known {
			w.notes = append(w.notes, fmt.Sprintf("The rows in %s are invented. Put real ones there, or pass %s.", file, generators.FlagForRealRows[row.Kind]))
		}
		if general[row.Kind] == file || general[row.Kind] != "" && row.Set == "" {
			continue
		}
		w.line("- kind: %s", row.Kind)
		if general[row.Kind] == "" {
			general[row.Kind] = file
		} else {
			w.line("  set: %s", scalar(row.Set))
		}
		w.line("  file: %s", scalar(file))
	}
}

// addSample adds a file of samples unless an equal one is there, and returns its path.
func (w *writer) addSample(name, what, advice, text string) string {
	content := fmt.Appendf(nil, "%s by 'appset init': these %s are samples, and are not real.\n# %s\n%s", InventedMark, what, advice, text)
	if i := slices.IndexFunc(w.files, func(f File) bool { return slices.Equal(f.Content, content) }); i >= 0 {
		return w.files[i].Path
	}
	file := path.Join(SamplesDir, name+".yaml")
	for n := 2; w.exists(file) || slices.ContainsFunc(w.files, func(f File) bool { return f.Path == file }); n++ {
		file = path.Join(SamplesDir, fmt.Sprintf("%s-%d.yaml", name, n))
	}
	w.files = append(w.files, File{file, content})
	return file
}
