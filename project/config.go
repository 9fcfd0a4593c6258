package project

import (
	"context"
	"io"
	"io/fs"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// Config says what to load. What it sets overrides the project file. The zero
// Config loads the repository around the current folder.
//
// Its file names are paths on the disk, relative to Dir. Any one of them may be
// [Stdin].
type Config struct {
	// Dir stands for the current folder.
	Dir string

	// Paths are the files and folders to read. With a project file they choose
	// among what it names, and one that it does not cover is read as it is. With
	// no Paths, all that the project file names is read, or else the whole
	// repository.
	Paths []string

	// Manifests are further files, which are read as they are written even if they are
	// skipped or are part of an overlay or a chart. They are for a caller who rewrites them.
	Manifests []string

	// Stdin is read for the file named [Stdin].
	Stdin io.Reader

	// Files, if not nil, stands in for the work tree around Dir, as the files of
	// one revision do. An input that Config names and Files lacks is read from
	// the disk, and so is everything outside the work tree.
	Files fs.FS

	// NoProjectFile ignores the project file.
	NoProjectFile bool

	// Installation, if not empty, is the only one of the project file's to load.
	Installation string

	// Exclude holds globs for the paths that a search of a folder passes over.
	Exclude []string

	// Clusters names the files of clusters.
	Clusters []string

	// Rows names the files of rows.
	Rows []RowFile

	// Repos lists the folders that stand for repositories and OCI artifacts.
	Repos []Repo

	// Namespace is the namespace of sets that name none.
	Namespace string

	// Target is a file with an Application or ApplicationSet CRD, or else a release of Argo CD.
	Target string

	// ArgoCD and NewGlobbing stand for [appset.WithArgoCD] and
	// [appset.WithNewGlobbing]. Nil leaves the choice to the project file.
	ArgoCD, NewGlobbing *bool

	// Limits changes the limits. RunBytes also bounds all the files that Load keeps.
	Limits appset.Limits

	// Policy is laid over the project file's.
	Policy diag.Policy

	// IsLenient lets no warning or notice be an error, whatever a policy says. It is
	// for a revision that has been merged, and so is deployed.
	IsLenient bool

	// KubeVersion and APIVersions describe the cluster to Helm.
	KubeVersion string
	APIVersions []string

	// ControllerPolicy is the ApplicationSet controller's own, if it overrides each set's.
	ControllerPolicy api.ApplicationsSync

	// Opaque holds globs for the names of Applications that are never expected to render.
	Opaque []string

	// Branch, if not empty, is the one branch that the work tree or Files stands
	// for. Any other is read from the clone, as [gitrepo.Clone.Pinned] says.
	Branch string

	// Fetch opens the Git repositories that no folder stands for.
	Fetch Opener

	// Cache fetches the submodules and files that a clone lacks.
	Cache *gitrepo.Cache

	// Charts gives the charts of Helm repositories and registries. If it may fetch them,
	// so may a source fetch a file that it names by a URL.
	Charts *source.Charts

	// OCI opens the oci:// artifacts that no folder stands for.
	OCI Opener

	// Plugins serves plugin generators, by their configMapRef.name.
	Plugins map[string]generator.Generator

	// Generators returns an installation's generators by kind. Each is asked
	// only for what no file of rows supplies, or only an invented one.
	Generators func(Installation) map[string]generator.Generator

	// Builds, if not nil, is shared with other calls.
	Builds *source.Cache

	// Options are added last to each set's own.
	Options []appset.Option

	// Report gets each diagnostic of reading in order, errors included. Later it gets
	// the warnings and notices of each set that runs, on the goroutine that runs it.
	Report func(*diag.Diagnostic)

	// Progress, if not nil, is told from many goroutines how many Applications have been rendered.
	Progress func(done, all int)
}

// Depth returns the depth at which an inventory has what c asks for. With paths that is
// what lies there, and without them it is all that the roots lead to.
func (c Config) Depth(withPaths inventory.Depth) inventory.Depth {
	if len(c.Paths)+len(c.Manifests) > 0 {
		return withPaths
	}
	return inventory.Tree
}

// Stdin is the file name that stands for [Config.Stdin].
const Stdin = "-"

// An Opener returns the files at a revision of a repository or an artifact.
type Opener func(ctx context.Context, url, revision string) (fs.FS, error)

// A RowFile holds the rows for every generator of one kind, such as "pullRequest".
type RowFile struct{ Kind, File string }

// A Repo is a folder that stands for the repository at a URL. With no URL it
// stands for all those that have no folder of their own.
type Repo struct{ URL, Dir string }

// Installation is one Argo CD, as a caller's generators may need to know it.
type Installation struct {
	Name     string // empty unless the project file lists installations
	Clusters func(context.Context) ([]generator.Cluster, error)
}
