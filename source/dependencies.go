package source

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// A dependency is an entry of a Chart.yaml or of its lock. The lock's digest is
// over this JSON, so the fields and their order are Helm's.
type dependency struct {
	Name         string   `json:"name"`
	Version      string   `json:"version,omitempty"`
	Repository   string   `json:"repository"`
	Condition    string   `json:"condition,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Enabled      bool     `json:"enabled,omitempty"`
	ImportValues []any    `json:"import-values,omitempty"`
	Alias        string   `json:"alias,omitempty"`
}

// A dependencyFile is a Chart.yaml or a lock, or either in Helm 2's form.
type dependencyFile struct {
	Name         string       `json:"name"`
	Version      string       `json:"version"`
	Dependencies []dependency `json:"dependencies"`
	Digest       string       `json:"digest"`
}

// dependencyFile returns the zero value for a file that is nil or malformed. Helm reports
// those. Many Applications share a chart, so each is parsed once.
func (c *Cache) dependencyFile(file *repofs.File) dependencyFile {
	if file == nil {
		return dependencyFile{}
	}
	parsed, _ := c.dependencyFiles.Get(file.Sum, func() (parsed dependencyFile, _ error) {
		_ = kubeyaml.Unmarshal([]byte(outline.Text(file.Data)), &parsed)
		return parsed, nil
	})
	return parsed
}

// addDependencies does in the copy what helm dependency build would. As in Argo CD,
// that happens only if the chart lacks one of them, and then replaces them all.
func (l *loader) addDependencies(j *job, chart folder) {
	listName, lockName := chartFile, "Chart.lock"
	if j.copies[path.Join(chartDir, "requirements.yaml")] != nil {
		listName, lockName = "requirements.yaml", "requirements.lock"
	}
	wanted := l.cache.dependencyFile(j.copies[path.Join(chartDir, listName)]).Dependencies
	lock := l.cache.dependencyFile(j.copies[path.Join(chartDir, lockName)])
	vendored := l.vendoredCharts(j)
	if !slices.ContainsFunc(wanted, func(d dependency) bool { return vendored[d.Name] == nil }) {
		return
	}
	at := inFile(chart.tree, path.Join(chart.dir, listName))
	if lock.Digest != "" && !l.localOnly {
		if listName == chartFile && isStale(lock, wanted) {
			l.fail(Broken, at, "Chart.lock is out of date, so Argo CD cannot fetch the dependencies").Cure = "run helm dependency update"
			return
		}
		wanted = lock.Dependencies
	}

	added := map[[2]string]bool{} // A chart may be listed under several aliases.
	var leftOut []string
	for _, d := range wanted {
		to := path.Join(chartDir, "charts", fmt.Sprintf("dependency-%d", len(added)))
		local, isLocal := strings.CutPrefix(d.Repository, "file://")
		switch {
		case added[[2]string{d.Name, d.Version}] || vendored[d.Name] != nil && (d.Repository == "" || l.localOnly):
			continue
		case d.Repository == "":
			l.fail(NotFound, at, "the dependency %s has no repository, and is not in the folder charts", d.Name)
		case isLocal:
			l.addLocalDependency(j, chart, d, local, to+".tgz", at)
		case l.localOnly:
			leftOut, l.LeftOut = append(leftOut, d.Name), append(l.LeftOut, "the dependency "+d.Name)
		default:
			if strings.HasPrefix(d.Repository, "http://") && lock.Digest != "" {
				l.notice(diag.HTTPDependency, at, "Argo CD cannot fetch the locked dependency "+d.Name+", since its repository is not an https one",
					"serve the repository over https, or commit the chart in the folder charts")
			}
			if subchart := l.openChart(d.Repository, d.Name, cmp.Or(d.Version, "*"), at); subchart != nil {
				l.addArchive(j, subchart, to+".tgz")
			}
		}
		added[[2]string{d.Name, d.Version}] = true
		for _, old := range vendored[d.Name] {
			delete(j.copies, old)
		}
	}
	j.dropDependencies(path.Join(chartDir, listName), leftOut)
}

// isStale reports whether a lock was made for other dependencies. Helm replaces a
// repository's alias before it takes the digest, so a chart with one is not judged.
func isStale(lock dependencyFile, wanted []dependency) bool {
	hasAlias := slices.ContainsFunc(wanted, func(d dependency) bool { return aliasIn(d.Repository) != "" })
	return !hasAlias && lock.Digest != fmt.Sprintf("sha256:%x", sha256.Sum256(asJSON([2][]dependency{wanted, lock.Dependencies})))
}

// aliasIn returns the name that a dependency has in place of a repository's URL, or "".
func aliasIn(repository string) string {
	for _, prefix := range []string{"@", "alias:"} {
		if name, found := strings.CutPrefix(repository, prefix); found {
			return name
		}
	}
	return ""
}

// vendoredCharts has each chart in the copy's folder charts by its name, and its archives.
func (l *loader) vendoredCharts(j *job) map[string][]string {
	vendored := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(j.copies)) {
		switch below, found := strings.CutPrefix(name, chartDir+"/charts/"); {
		case found && !strings.Contains(below, "/") && isSubchartArchive(name):
			if subchart := l.unpack(j.copies[name], below, diag.Position{}); subchart != nil {
				vendored[subchart.name] = append(vendored[subchart.name], name)
			}
		case found && strings.Count(below, "/") == 1 && path.Base(below) == chartFile:
			if chart := l.cache.dependencyFile(j.copies[name]).Name; vendored[chart] == nil {
				vendored[chart] = []string{}
			}
		}
	}
	return vendored
}

// addLocalDependency packs a chart of the same repository, as Helm would. In a
// folder, it would obey its parent's .helmignore and not its own.
func (l *loader) addLocalDependency(j *job, chart folder, d dependency, written, to string, at diag.Position) {
	dir, _, err := chart.tree.Resolve(chart.dir + "/" + written)
	if path.IsAbs(written) {
		err = repofs.ErrOutside
	}
	if err != nil {
		l.failToFind(chart.tree, path.Join(chart.dir, written), "the dependency file://"+written, at, err)
		return
	}
	own := &job{copies: map[string]*repofs.File{}}
	for inChart, file := range l.addChart(own, folder{chart.tree, dir}, ".") {
		j.templates[path.Join("charts", cmp.Or(d.Alias, d.Name), inChart)] = file
	}
	if version := l.cache.dependencyFile(own.copies[chartFile]).Version; version != "" && !isInRange(version, d.Version) {
		l.fail(Broken, at, "the dependency %s is wanted at the version %q, but file://%s has %s", d.Name, d.Version, written, version)
	}
	if file := own.copies[".helmignore"]; file != nil {
		rules := parseHelmIgnore(outline.Text(file.Data))
		maps.DeleteFunc(own.copies, func(name string, _ *repofs.File) bool { return rules.ignoresFile(name) })
	}
	maps.DeleteFunc(own.copies, func(name string, _ *repofs.File) bool { return alwaysIgnored.ignoresFile(name) })
	j.copies[to] = pack(own.copies)
}

func isInRange(version, versions string) bool {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return false
	}
	constraint, err := semver.NewConstraint(versions)
	return err == nil && constraint.Check(parsed)
}

// dropDependencies removes entries from the copy's list, so that Helm does not miss them.
func (j *job) dropDependencies(list string, names []string) {
	var fields object
	if len(names) == 0 || kubeyaml.Unmarshal([]byte(outline.Text(j.copies[list].Data)), &fields) != nil {
		return
	}
	fields.edit("dependencies[]", func(entry any) any {
		if slices.Contains(names, asObject(entry).text("name")) {
			return nil
		}
		return entry
	})
	j.copies[list] = repofs.NewFile(asJSON(fields))
}
