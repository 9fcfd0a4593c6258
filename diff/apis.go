package diff

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// Many charts make a resource, such as a ServiceMonitor, only if the cluster has its API. With
// no list of the cluster's APIs, neither side has that resource, and a change to it would be lost.

// rendersWithAPIs are the two sides in a cluster that has every API which their charts name.
// One that fails is nil.
type rendersWithAPIs struct{ before, after *source.Result }

var (
	anyLine = regexp.MustCompile(`[^\r\n]+`)
	// decidingLine matches the lines that say which resources a template gives.
	decidingLine = regexp.MustCompile(`[^\r\n]*(\{\{-? *(if|else|end|range|with)\b|Capabilities)[^\r\n]*|(?m)^ {0,2}(kind|name|namespace):[^\r\n]*`)
)

// askingTemplates returns some lines of each template that asks for the cluster's APIs.
func (e *entry) askingTemplates(lines *regexp.Regexp) (texts []string) {
	for _, in := range e.rendered().Build.Inputs {
		if in.AsksForAPIs() {
			texts = append(texts, string(bytes.Join(lines.FindAll(in.Content(), -1), []byte("\n"))))
		}
	}
	slices.Sort(texts)
	return texts
}

func (d *deployment) renderWithAPIs(ctx context.Context) {
	before, after := d.before.rendered(), d.after.rendered()
	if len(after.Installation.Renderer.APIVersions) > 0 || !before.Build.AsksForAPIs() && !after.Build.AsksForAPIs() {
		return
	}
	named := slices.Concat(before.Build.NamedAPIs(), after.Build.NamedAPIs())
	d.withAPIs = &rendersWithAPIs{}
	d.withAPIs.before, _ = before.RenderWithAPIs(ctx, named)
	d.withAPIs.after, _ = after.RenderWithAPIs(ctx, named)
}

// listWhatDependsOnAPIs makes an Application unknown if the change may do more in its cluster than is listed.
func (c *comparison) listWhatDependsOnAPIs(d *deployment, listed []Resource) {
	if d.withAPIs == nil {
		return
	}
	const ifItHasThem = "if the cluster has the APIs that its chart asks for, the change "
	u := Unknown{
		Side: "both", Reason: "its chart asks which APIs the cluster has, and the answer is not known here", Cure: inventory.CureForAPIs,
	}
	if d.withAPIs.before == nil || d.withAPIs.after == nil {
		c.addUnknown(d.after, u)
		return
	}
	switch found := c.changesWithAPIs(d, listed); {
	case len(found.removed) > 0:
		u.Reason = ifItHasThem + "removes " + fewNames(found.removed)
	case len(found.parents) > 0:
		u.Reason = ifItHasThem + "updates " + fewNames(found.parents) + ", which may then delete something"
	case len(found.created) > 0:
		u.Reason, u.OnlyCreates = ifItHasThem+"creates "+fewNames(found.created), true
	case len(listed) > 0: // An edit such as a new version updates every resource, so more updates are no news.
		return
	case len(found.updated) > 0:
		u.Reason, u.OnlyCreates = ifItHasThem+"updates "+fewNames(found.updated), true
	case slices.Equal(d.before.askingTemplates(anyLine), d.after.askingTemplates(anyLine)):
		return
	default: // An edited template may matter in a cluster that has only some of the APIs.
		u.OnlyCreates = slices.Equal(d.before.askingTemplates(decidingLine), d.after.askingTemplates(decidingLine))
	}
	c.addUnknown(d.after, u)
}

// unlistedChanges names resources. The parents are the sets and Applications among those that are updated.
type unlistedChanges struct{ removed, created, updated, parents []string }

// changesWithAPIs finds the resources that differ only in a cluster which has those APIs.
func (c *comparison) changesWithAPIs(d *deployment, listed []Resource) (found unlistedChanges) {
	isListed := map[source.ID]bool{}
	for _, r := range pointers(listed) {
		isListed[r.id()] = true
	}
	oldIDs, old := byID(d.withAPIs.before)
	newIDs, now := byID(d.withAPIs.after)
	_, again := byID(d.afterAgain)
	hasRandomName := d.kindsWithRandomNames()
	for _, id := range append(oldIDs, slices.DeleteFunc(newIDs, func(id source.ID) bool { return old[id] != nil })...) {
		isKept := old[id] != nil && now[id] != nil
		if isKept && fielddiff.Equal(old[id].Object, now[id].Object) {
			continue
		}
		c.secrets = appendSecrets(c.secrets, old[id], now[id])
		switch {
		case isListed[id], isKept && again[id] != nil, !isKept && hasRandomName[id.Kind]: // The first comparison knows better.
		case isKept && isParentKind(id.Group, id.Kind):
			found.parents = append(found.parents, id.String())
		case isKept || old[id] != nil && old[id].IsHook():
			found.updated = append(found.updated, id.String())
		case old[id] != nil:
			found.removed = append(found.removed, id.String())
		default:
			found.created = append(found.created, id.String())
		}
	}
	return found
}

// kindsWithRandomNames has the kinds of the resources whose names a second render does not repeat.
func (d *deployment) kindsWithRandomNames() map[string]bool {
	kinds := map[string]bool{}
	for _, renders := range [][2]*source.Result{{d.before.rendered().Result, d.beforeAgain}, {d.after.rendered().Result, d.afterAgain}} {
		_, first := byID(renders[0])
		againIDs, _ := byID(renders[1])
		for _, id := range againIDs {
			kinds[id.Kind] = kinds[id.Kind] || first[id] == nil
		}
	}
	return kinds
}
