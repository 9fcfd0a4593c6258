package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/appproject"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/mistakes"
	"github.com/appset/appset/internal/suggest"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// suggestAmong completes a finding about a name that is not known. Unless the name is a typo, the
// finding holds only if there can be no more than the known ones.
func suggestAmong(f *finding, name string, known []string, cure string, mayBeMore func(*unseen) bool) {
	f.cause = cause{text: f.message}
	if meant := mistakes.Meant(name, known); meant != "" {
		f.hint = fmt.Sprintf("did you mean %q?", meant)
		return
	}
	f.hint = cmp.Or(suggest.Hint(name, known), cure)
	f.unless = mayBeMore
}

// checkProject finds a project that does not exist, and what it does not permit of an Application's spec.
func (c *Checker) checkProject(n *inventory.Node) {
	in, name := c.installationOf(n), projectName(n)
	in.usesOwnProjects = in.usesOwnProjects || in.projects[name] != nil
	if len(in.projects) > 0 && in.projects[name] == nil && name != "default" && !hasPlaceholder(name) {
		f := c.atField(n, diag.UnknownProject, "spec.project", "no AppProject in the repository is called %s", data.Describe(name))
		suggestAmong(f, name, append(slices.Clip(in.projectNames), "default"), "add its manifest, or name another project",
			func(u *unseen) bool { return c.options.IsPart || u.objects || !in.usesOwnProjects })
	}
	projects := in.projectsOf(n)
	if len(projects) == 0 {
		return
	}
	refuse := func(field, rule, what string) {
		f := c.atField(n, diag.NotPermitted, field, refusal, name, projects[0].File, what, rule)
		c.completeRefusal(f, n, projects[0], rule)
	}
	if allRefuse(projects, func(p *project) bool {
		return p.namespace != "" && n.Namespace != "" && p.namespace != n.Namespace && !p.rules.PermitsApplicationsIn(n.Namespace)
	}) {
		refuse("metadata.namespace", "sourceNamespaces", "Applications in the namespace "+data.Describe(n.Namespace))
	}
	checkRepo := func(field, url string) {
		if url != "" && !hasPlaceholder(url) && allRefuse(projects, func(p *project) bool { return !p.rules.PermitsRepo(url) }) {
			refuse(field+".repoURL", "sourceRepos", "the repository "+data.Shorten(url))
		}
	}
	for field, s := range sourcesOf(n) {
		checkRepo(field, s.RepoURL)
	}
	if hydrator := n.Application.Spec.SourceHydrator; hydrator != nil {
		checkRepo("spec.sourceHydrator.drySource", hydrator.DrySource.RepoURL)
		checkRepo("spec.sourceHydrator.syncSource", hydrator.SyncSource.RepoURL)
	}
	if to := n.Application.Spec.Destination; in.refusesNamespace(projects, n, to.Namespace) {
		refuse("spec.destination", "destinations", fmt.Sprintf("the namespace %s of the cluster %s", data.Describe(to.Namespace), data.Shorten(to.Name+to.Server)))
	}
}

const refusal = "the project %s in %s does not permit %s, by its %s"

// completeRefusal gives a finding its hint, and groups it with all else that the same rule of the
// project refuses. It is withdrawn if a global project that has not been read may permit it.
func (c *Checker) completeRefusal(f *finding, n *inventory.Node, p *project, rule string) {
	f.cause = cause{text: p.Name + " " + rule}
	if p.cures[rule] == "" {
		p.cures[rule] = "change the Application, or the project's " + rule + " at " + p.Position("spec", rule).String()
	}
	f.hint = p.cures[rule]
	if !c.installationOf(n).hasGlobalProjects {
		f.unless = func(u *unseen) bool { return u.globalProjects }
	}
}

// projectsOf returns the manifests that may be an Application's project, or none if one that is
// not known may be. A project in another namespace is that of another Argo CD, unless it lies in
// this one's or takes Applications from elsewhere.
func (in *installation) projectsOf(n *inventory.Node) (projects []*project) {
	for _, p := range in.projects[projectName(n)] {
		switch {
		case p.rules == nil:
			return nil
		case p.namespace == "" || p.namespace == n.Namespace || p.namespace == cmp.Or(n.Installation.Namespace, "argocd") || len(p.rules.SourceNamespaces) > 0:
			projects = append(projects, p)
		}
	}
	return projects
}

func allRefuse(projects []*project, refuses func(*project) bool) bool {
	return len(projects) > 0 && !slices.ContainsFunc(projects, func(p *project) bool { return !refuses(p) })
}

// refusesNamespace reports whether an Application may not deploy to a namespace of its cluster.
func (in *installation) refusesNamespace(projects []*project, n *inventory.Node, namespace string) bool {
	written := n.Application.Spec.Destination
	if !namesOneCluster(written) || hasPlaceholder(namespace) {
		return false
	}
	written.Namespace = namespace
	to, _ := in.resolve(written)
	return allRefuse(projects, func(p *project) bool { return !p.rules.PermitsDestination(to) })
}

// checkPermitted finds a resource that its Application's project does not permit. A custom kind
// whose CRD is not at hand may have either scope.
func (c *Checker) checkPermitted(n *inventory.Node, r *source.Resource, isClusterScoped, isScopeKnown bool) {
	in, id := c.installationOf(n), r.ID()
	projects, resource := in.projectsOf(n), appproject.Resource{Group: id.Group, Kind: id.Kind, Name: id.Name}
	isKindRefused := func(isClusterScoped bool) bool {
		return allRefuse(projects, func(p *project) bool { return p.rules.RuleAgainst(resource, isClusterScoped) != "" })
	}
	if !isScopeKnown && !isKindRefused(true) {
		return
	}
	field, rule := "kind", ""
	switch {
	case isKindRefused(isClusterScoped):
		rule = projects[0].rules.RuleAgainst(resource, isClusterScoped)
	// The Application's own namespace has been checked.
	case !isClusterScoped && id.Namespace != "" && id.Namespace != n.Application.Spec.Destination.Namespace && in.refusesNamespace(projects, n, id.Namespace):
		field, rule = "metadata.namespace", "destinations"
	default:
		return
	}
	f := c.inResource(n, diag.NotPermitted, r, field, refusal, projects[0].Name, projects[0].File, id, rule)
	c.completeRefusal(f, n, projects[0], rule)
}
