package generators

import "github.com/appset/appset/api"

// SuppliedKinds are Argo CD's generators whose rows come from a service.
var SuppliedKinds = []string{"pullRequest", "scmProvider", "clusterDecisionResource", "plugin"}

// FlagForRealRows has, for each of SuppliedKinds, the command's flag that gets the
// rows without a file of them. It is for hints.
var FlagForRealRows = map[string]string{
	"pullRequest":             "--live",
	"scmProvider":             "--live",
	"clusterDecisionResource": "--decisions FILE",
	"plugin":                  "--plugin NAME=URL",
}

// SuppliedKind returns the kind of a generator whose rows come from a service, or "".
func SuppliedKind(g api.Generator) string {
	switch {
	case g.PullRequest != nil:
		return "pullRequest"
	case g.SCMProvider != nil:
		return "scmProvider"
	case g.ClusterDecisionResource != nil:
		return "clusterDecisionResource"
	case g.Plugin != nil:
		return "plugin"
	}
	return ""
}
