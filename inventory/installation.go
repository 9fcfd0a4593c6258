package inventory

import (
	"context"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/memo"
	"github.com/appset/appset/internal/target"
	"github.com/appset/appset/source"
)

// Settings are what the project file and the caller say of one Argo CD.
type Settings struct {
	// Name is empty unless the project file lists installations.
	Name string
	// Namespace is that of the roots' sets and Applications that name none.
	Namespace string
	Limits    appset.Limits
	Policy    diag.Policy
	// ArgoCD stands for [appset.WithArgoCD]. Nil leaves it to [Options.AsController].
	ArgoCD *bool
	// Options serve for parsing and running every set. They hold no policy and no listener.
	Options []appset.Option
	// Inputs, if not nil, returns the options that supply a set's repositories and rows.
	// They call onSample before they use a file of invented rows, and fail if it does.
	Inputs func(set *Set, onSample func(file, what string) error) []appset.Option
	// InputsDigest differs where the files of rows do.
	InputsDigest string

	// Clusters are those that files list. If there is no such file, NoClusters says so.
	Clusters   []generator.Cluster
	NoClusters error
	// InventedClusters names those of the files that are samples.
	InventedClusters []string

	// Renderer's OpenRepo gives the repository that holds the roots for the empty URL.
	Renderer *source.Renderer

	// Skips returns the place where one of some names is listed as not to be run.
	// A name is a set's, also after its namespace and a slash, or a file's or folder's.
	Skips func(names, files []string) (at diag.Position, isSkipped bool)
	// Release is the release of Argo CD, such as 3.3, or empty for the newest.
	Release string
	// ControllerPolicy, if not empty, overrides each set's applicationsSync.
	ControllerPolicy api.ApplicationsSync

	// Err says why no set can run, such as a file of clusters that does not parse.
	Err error
}

// An Installation is one Argo CD, within which names must differ.
type Installation struct {
	*Settings
	// Name is that of the Settings, and then the clusters through which parents reach it.
	Name string
	// Projects are the AppProjects that the tree or a root holds for it.
	Projects []*Object
	// Config has the ConfigMaps named argocd-cm that the tree or a root holds for it.
	Config []*Object
	// ProjectRepos has, by the name of a project, the URLs of the repositories whose Secrets name it.
	ProjectRepos map[string][]string

	// deployed has the clusters whose Secrets the tree deploys here, and dropped the
	// names of those that it no longer does.
	deployed []generator.Cluster
	dropped  []string
	fleet    func() *fleet
	wasAsked atomic.Bool
	// findings serves all the sets that have not run, since many of them name the same files.
	findings memo.Map[search, finding]
}

func newInstallation(settings *Settings, name string, deployed []generator.Cluster, dropped []string) *Installation {
	in := &Installation{Settings: settings, Name: name}
	in.setClusters(deployed, dropped)
	return in
}

// IsAtLeast reports whether the installation runs a release of Argo CD, or a later one.
func (s *Settings) IsAtLeast(release string) bool {
	own, _ := target.Release(s.Release) // With none, it is the newest.
	return !own.Predates(release)
}

// installation returns the one with a name, which is made on first use.
func (b *builder) installation(settings *Settings, name string) *Installation {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.installations[name] == nil {
		b.installations[name] = newInstallation(settings, name, b.clusters[name], b.droppedClusters[name])
	}
	return b.installations[name]
}

// installationAt returns the Argo CD that gets what an Application deploys. For
// another cluster that is the one of the project file which has the cluster's name
// or lists these files. Failing that, it has the settings of the Application's own.
func (b *builder) installationAt(n *Node, build *source.Build) *Installation {
	own := n.Installation
	cluster := own.ClusterOf(n.Application.Spec.Destination)
	if cluster == "" {
		return own
	}
	for _, settings := range b.settings {
		if settings != own.Settings && settings.Name == cluster {
			return b.installation(settings, settings.Name)
		}
	}
	for _, input := range slices.Backward(build.Inputs) {
		if roots := b.rootsByKey[input.File]; len(roots) == 1 && roots[0].Settings != own.Settings && !roots[0].IsUnassigned && input.Role != source.Other {
			return b.installation(roots[0].Settings, roots[0].Settings.Name)
		}
	}
	return b.installation(own.Settings, n.Cluster())
}

// ownRenderer reads this repository for every URL and revision that is not at hand.
func (in *Installation) ownRenderer() *source.Renderer {
	own := *in.Renderer
	own.OpenRepo = func(ctx context.Context, url, revision string) (fs.FS, error) {
		if files, err := in.Renderer.OpenRepo(ctx, url, revision); err == nil {
			return files, nil
		}
		return in.Renderer.OpenRepo(ctx, "", "")
	}
	return &own
}
