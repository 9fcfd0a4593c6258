package check

import (
	"slices"
	"strings"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/manifest"
	"github.com/appset/appset/inventory"
)

// checkCluster finds a destination that is none of the known clusters.
func (c *Checker) checkCluster(n *inventory.Node) {
	in, to := c.installationOf(n), n.Application.Spec.Destination
	if _, isKnown := in.resolve(to); isKnown || len(in.names) == 0 || !namesOneCluster(to) {
		return
	}
	key, written, known, local := "name", to.Name, in.names, manifest.LocalCluster
	if to.Server != "" {
		key, written, known, local = "server", to.Server, in.servers, manifest.LocalServer
		if !strings.ContainsAny(written, ".:") { // The engine says that it is no address.
			return
		}
	}
	f := c.atField(n, diag.UnknownCluster, "spec.destination."+key, "no known cluster has the %s %s", key, data.Describe(written))
	suggestAmong(f, written, append(slices.Clip(known), local), "register the cluster, and add it to the file of clusters",
		func(u *unseen) bool { return !in.hasClusterFile && (c.options.IsPart || u.objects) })
}

// namesOneCluster reports whether a destination has either a name or a server, and that is
// filled in. Any other has a message from the engine already.
func namesOneCluster(to api.Destination) bool {
	return (to.Name == "") != (to.Server == "") && !hasPlaceholder(to.Name+to.Server)
}
