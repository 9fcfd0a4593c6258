package inventory

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/appset/appset/api"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/manifest"
)

// A fleet is the clusters of an installation, arranged so that each Application can look up its own.
type fleet struct {
	known   []generator.Cluster
	isKnown map[string]bool // by name
	// These also have the listed clusters that the tree no longer deploys.
	byName, byServer map[string]*generator.Cluster
}

// setClusters takes those that the tree deploys, and the names of those that it no longer does.
func (in *Installation) setClusters(deployed []generator.Cluster, dropped []string) {
	in.deployed, in.dropped = deployed, dropped
	in.fleet = sync.OnceValue(func() *fleet { return newFleet(in.Clusters, deployed, dropped) })
}

func newFleet(listed, deployed []generator.Cluster, dropped []string) *fleet {
	f := &fleet{isKnown: map[string]bool{}, byName: map[string]*generator.Cluster{}, byServer: map[string]*generator.Cluster{}}
	isOutdated := map[string]bool{}
	for _, name := range dropped {
		isOutdated[name] = true
	}
	for _, c := range deployed {
		isOutdated[c.Name] = true
	}
	f.known = append(slices.DeleteFunc(slices.Clone(listed), func(c generator.Cluster) bool { return isOutdated[c.Name] }), deployed...)
	for _, c := range f.known {
		f.isKnown[c.Name] = true
	}
	for _, c := range slices.Backward(slices.Concat(deployed, listed)) { // The first of a name or an address wins.
		f.byName[c.Name], f.byServer[strings.TrimRight(c.Server, "/")] = &c, &c
	}
	return f
}

// KnownClusters returns the clusters that files list and those that the tree deploys.
// The error says that there are neither. Treat the result as read-only.
func (in *Installation) KnownClusters() ([]generator.Cluster, error) {
	if len(in.deployed)+len(in.dropped) == 0 {
		return in.Clusters, in.NoClusters
	}
	return in.fleet().known, nil
}

// HasCluster reports whether one of the known clusters has a name.
func (in *Installation) HasCluster(name string) bool { return in.fleet().isKnown[name] }

// ClusterOf returns the name of a destination's cluster, or its address if no name
// is known. It is "" for the cluster that this Argo CD runs in.
func (in *Installation) ClusterOf(to api.Destination) string {
	name, server := to.Name, strings.TrimRight(to.Server, "/")
	known := in.fleet().byName[name]
	if server != "" {
		known = in.fleet().byServer[server]
	}
	if known != nil {
		name, server = known.Name, known.Server
	}
	if isLocalServer(server) || server == "" && name == manifest.LocalCluster || in.isReachedAs(cmp.Or(name, server)) {
		return ""
	}
	return cmp.Or(name, server)
}

// isReachedAs reports whether a parent has deployed to this Argo CD through a cluster.
// Its own Applications then mean the same cluster by that name, and not a further one.
func (in *Installation) isReachedAs(cluster string) bool {
	return in.Name != in.Settings.Name && strings.HasSuffix("/"+in.Name, "/"+cluster)
}

func isLocalServer(server string) bool {
	rest, found := strings.CutPrefix(server, manifest.LocalServer)
	return found && slices.Contains([]string{"", "/", ":443", ".cluster.local", ".cluster.local:443"}, rest)
}
