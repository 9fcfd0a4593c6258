package check

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/appproject"
	"github.com/appset/appset/internal/manifest"
	"github.com/appset/appset/inventory"
)

// An installation is what one Argo CD is known to have, arranged for looking things up.
type installation struct {
	// projects has every manifest of each name, of which any may be the one that is applied.
	projects     map[string][]*project
	projectNames []string
	// usesOwnProjects is true once an Application has named one of them. Until then, they may be
	// those of another Argo CD.
	usesOwnProjects bool
	// hasGlobalProjects is true if argocd-cm has been read, and lists global projects.
	hasGlobalProjects bool

	byName, byServer map[string]generator.Cluster
	names, servers   []string
	// hasClusterFile is false if the only clusters known are those whose Secrets the tree deploys.
	hasClusterFile bool
}

// A project is an AppProject, with what it inherits.
type project struct {
	*inventory.Object
	namespace string
	labels    labels.Set
	// rules is nil if they are not all known.
	rules *appproject.Rules
	// cures has the hint for each rule, whose position is slow to find.
	cures map[string]string
}

// installationOf is for an Application that has been visited.
func (c *Checker) installationOf(n *inventory.Node) *installation {
	return c.installations[n.Installation]
}

func (c *Checker) readInstallation(ctx context.Context, from *inventory.Installation) {
	if c.installations[from] != nil {
		return
	}
	in := &installation{projects: map[string][]*project{}, byName: map[string]generator.Cluster{}, byServer: map[string]generator.Cluster{}}
	in.readClusters(from)
	in.readProjects(from, func(object *inventory.Object) *appproject.Rules { return c.rulesOf(ctx, object) })
	c.installations[from] = in
}

// readClusters records the installation's clusters, unless they prove nothing. That is so for
// samples, and for an Argo CD in another cluster that has only borrowed its parent's settings.
func (in *installation) readClusters(from *inventory.Installation) {
	clusters, err := from.KnownClusters()
	if err != nil || len(from.InventedClusters) > 0 || from.Name != from.Settings.Name {
		return
	}
	in.hasClusterFile = from.NoClusters == nil
	for _, cluster := range clusters {
		cluster.Server = strings.TrimRight(cluster.Server, "/")
		in.byName[cluster.Name] = cluster
		in.byServer[cluster.Server] = cluster
		in.names = append(in.names, cluster.Name)
		in.servers = append(in.servers, cluster.Server)
	}
}

// resolve returns a destination with both its cluster's name and its server, as far as they are
// known, and whether Argo CD is known to have the cluster.
func (in *installation) resolve(to api.Destination) (_ appproject.Destination, isKnown bool) {
	resolved := appproject.Destination{Name: to.Name, Server: strings.TrimRight(to.Server, "/"), Namespace: to.Namespace}
	cluster, isKnown := in.byName[to.Name]
	if to.Server != "" {
		cluster, isKnown = in.byServer[resolved.Server]
	}
	switch {
	case isKnown:
		resolved.Name, resolved.Server = cluster.Name, cluster.Server
	case to.Name == manifest.LocalCluster:
		resolved.Server, isKnown = manifest.LocalServer, true
	case resolved.Server == manifest.LocalServer:
		isKnown = true
		if in.hasClusterFile { // Otherwise a Secret may give it another name.
			resolved.Name = manifest.LocalCluster
		}
	}
	return resolved, isKnown
}

func (in *installation) readProjects(from *inventory.Installation, rulesOf func(*inventory.Object) *appproject.Rules) {
	for _, object := range from.Projects {
		written := unstructured.Unstructured{Object: object.Fields}
		p := &project{Object: object, namespace: written.GetNamespace(), labels: written.GetLabels(), rules: rulesOf(object), cures: map[string]string{}}
		if p.rules != nil { // A repository that is scoped to a project is among its sourceRepos.
			repos := from.ProjectRepos[object.Name]
			p.rules.SourceRepos = append(p.rules.SourceRepos, repos...)
			if slices.ContainsFunc(repos, hasPlaceholder) {
				p.rules.SourceRepos = []string{"*"}
			}
		}
		if in.projects[object.Name] == nil {
			in.projectNames = append(in.projectNames, object.Name)
		}
		in.projects[object.Name] = append(in.projects[object.Name], p)
	}
	for _, server := range in.servers { // A cluster that is scoped to a project is among its destinations.
		for _, p := range in.projects[in.byServer[server].Project] {
			if p.rules != nil {
				p.rules.Destinations = append(p.rules.Destinations, appproject.Destination{Server: server, Namespace: "*"})
			}
		}
	}
	for _, config := range from.Config {
		setting, _, _ := unstructured.NestedString(config.Fields, "data", "globalProjects")
		var globals []globalProject
		if kubeyaml.Unmarshal([]byte(setting), &globals) == nil {
			for _, global := range globals {
				in.hasGlobalProjects = true
				in.applyGlobalProject(global, rulesOf)
			}
		}
	}
}

// rulesOf returns nil for a manifest that is only a template or a part of one.
func (c *Checker) rulesOf(ctx context.Context, object *inventory.Object) *appproject.Rules {
	text, _ := json.Marshal(object.Fields["spec"]) // It has come from YAML.
	var rules *appproject.Rules
	if json.Unmarshal(text, &rules) != nil || rules == nil {
		return nil
	}
	permitsNothing := rules.SourceRepos == nil && rules.Destinations == nil
	isTemplate := slices.ContainsFunc(rules.SourceRepos, hasPlaceholder) ||
		slices.ContainsFunc(rules.Destinations, func(d appproject.Destination) bool { return hasPlaceholder(d.Name + d.Server + d.Namespace) })
	if isTemplate || permitsNothing && c.mayBePartial(ctx, object) {
		return nil
	}
	return rules
}

// mayBePartial reports whether something else may add to an AppProject's manifest. That is so for a patch
// or a base that is read as it is written, and for the default project, which Argo CD itself creates.
func (c *Checker) mayBePartial(ctx context.Context, object *inventory.Object) bool {
	switch {
	case object.Name == "default":
		return true
	case object.IsDeployed:
		return false
	case c.options.Dir == "":
		return true
	}
	file := object.File
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.options.Dir, file)
	}
	if _, err := os.Stat(file); err != nil { // Nothing tells what uses standard input, or a file of another revision.
		return true
	}
	isUsed, err := c.overlays.Uses(ctx, c.options.Dir, file)
	return isUsed || err != nil
}

// A globalProject is an entry of the setting globalProjects in argocd-cm.
type globalProject struct {
	ProjectName   string               `json:"projectName"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
}

// applyGlobalProject gives a global project's rules to the projects that it selects.
func (in *installation) applyGlobalProject(global globalProject, rulesOf func(*inventory.Object) *appproject.Rules) {
	selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
	if err != nil {
		return
	}
	var inherited *appproject.Rules
	if manifests := in.projects[global.ProjectName]; len(manifests) == 1 {
		inherited = rulesOf(manifests[0].Object)
	}
	for name, manifests := range in.projects {
		for _, p := range manifests {
			switch {
			case name == global.ProjectName || p.rules == nil || !selector.Matches(p.labels):
			case inherited == nil:
				p.rules = nil
			default:
				p.rules.Inherit(inherited)
			}
		}
	}
}

func projectName(n *inventory.Node) string { return cmp.Or(n.Application.Spec.Project, "default") }
