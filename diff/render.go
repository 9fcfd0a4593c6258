package diff

import (
	"context"
	"regexp"
	"slices"

	"github.com/appset/appset/internal/parallel"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// render gives both sides of each deployment their resources.
func render(ctx context.Context, deployments []*deployment, progress func(done, all int)) {
	var nodes []*inventory.Node
	isListed := map[*inventory.Node]bool{}
	for _, d := range deployments {
		if d.before != nil && d.after != nil && d.applied != d.after.Application {
			d.after.Node = d.after.With(ctx, d.applied)
		}
		for _, n := range []*inventory.Node{d.before.rendered(), d.after.rendered()} {
			if n.Build != nil && !isListed[n] {
				isListed[n], nodes = true, append(nodes, n)
			}
		}
	}
	inventory.Render(ctx, nodes, progress)

	parallel.Each(deployments, func(_ int, d *deployment) {
		before, after := d.before.rendered(), d.after.rendered()
		if before.Result == nil || after.Result == nil {
			return
		}
		d.renderWithAPIs(ctx)
		if mayVary(before.Build) && mayVary(after.Build) {
			// If a second render fails, every difference is listed.
			d.beforeAgain, _ = before.Build.RunAgain(ctx)
			d.afterAgain, _ = after.Build.RunAgain(ctx)
		}
	})
	scopes := inventory.ScopesOf(nodes)
	for _, d := range deployments {
		others := []*source.Result{d.beforeAgain, d.afterAgain}
		if d.withAPIs != nil {
			others = append(others, d.withAPIs.before, d.withAPIs.after)
		}
		for _, other := range others {
			if other != nil {
				scopes.Apply(other.Resources)
			}
		}
	}
}

var volatileFunction = regexp.MustCompile(`\b(rand[A-Z]\w*|uuidv\d|gen(CA|SelfSigned|Signed|PrivateKey)\w*|htpasswd|bcrypt|encryptAES|shuffle|now)\b[^\n]*\}\}`)

// mayVary reports whether a build calls a function whose result can differ from run to run.
func mayVary(b *source.Build) bool {
	return slices.ContainsFunc(b.Inputs, func(in source.Input) bool {
		return (in.Role == source.Template || in.Role == source.Values) && volatileFunction.Match(in.Content())
	})
}
