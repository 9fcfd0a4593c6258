package inventory

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/source"
)

// mayRun reports whether a set can run. If not, it gets a gap.
func (b *builder) mayRun(ctx context.Context, n *Node) bool {
	if n.skip(func() string { return b.setInputs(ctx, n) }) {
		return false
	}
	if err := n.Installation.Err; err != nil {
		n.Gap = gapOf(err) // A root has the diagnostics.
		n.Gap.HoldsSets = true
		return false
	}
	return true
}

// generateChildren runs a set, and keeps its Applications.
func (b *builder) generateChildren(ctx context.Context, n *Node) {
	n.isGenerated = true
	if b.AsController && n.Installation.ArgoCD == nil {
		messages := len(n.Diagnostics)
		var err error
		n.Set.HasAdditions = n.Set.hasUnquotedExpression()
		if !n.Set.HasAdditions {
			err = b.keepResults(ctx, n, appset.WithArgoCD())
			n.Set.HasAdditions = hasCode(err, diag.Addition)
		}
		// Ours is the nearest result where Argo CD's cannot be reproduced.
		n.Set.IsAsInArgoCD = !n.Set.HasAdditions && !hasCode(err, diag.Difference)
		if n.Set.IsAsInArgoCD {
			b.failSet(ctx, n, err)
			return
		}
		n.Children, n.Diagnostics = nil, n.Diagnostics[:messages]
	}
	b.failSet(ctx, n, b.keepResults(ctx, n))
}

// hasUnquotedExpression finds the one addition that only the text of a file shows.
func (s *Set) hasUnquotedExpression() bool {
	if s.Origin == nil || !slices.ContainsFunc([]string{" {{", "[{{"}, func(start string) bool { return strings.Contains(s.Origin.Text, start) }) {
		return false
	}
	accepted, err := appset.ParseAll(s.File, []byte(s.Origin.Text), appset.WithArgoCD(), appset.WithLimits(s.node.Installation.Limits))
	return hasCode(err, diag.Addition) && !slices.ContainsFunc(accepted, func(set *api.ApplicationSet) bool { return set.Name == s.Name })
}

// keepResults counts the Applications against RunBytes. The library holds each set to
// that limit, but here those of all sets stay in memory, and a comparison holds two trees.
func (b *builder) keepResults(ctx context.Context, n *Node, more ...appset.Option) error {
	limit := config.Limits(n.Installation.Limits).OrDefault().RunBytes
	for result, err := range b.results(ctx, n, more...) {
		if err != nil {
			return err
		}
		encoded, err := schema.Encode(result.Application)
		if err != nil {
			return err
		}
		b.resultBytes += sizeOf(encoded)
		if b.resultBytes > limit/2 {
			n.Children = nil
			return repofs.LimitError(n.File, "with this set, the Applications of the tree exceed half the limit of %d bytes (Limits.RunBytes)", limit)
		}
		n.adopt(n.generated(result))
	}
	return nil
}

// results streams a set. But a stream cannot take back a result whose name a later
// row also has, so a caller who keeps going waits for the whole set.
func (b *builder) results(ctx context.Context, n *Node, more ...appset.Option) iter.Seq2[appset.Result, error] {
	var listen func(*diag.Diagnostic) // With nobody listening, the checks cost nothing.
	if b.Report != nil {
		listen = func(d *diag.Diagnostic) { n.Diagnostics = append(n.Diagnostics, d) }
	}
	options := append(n.Set.options(listen), more...)
	if !b.KeepGoing {
		return appset.Stream(ctx, n.Set.ApplicationSet, options...)
	}
	return func(yield func(appset.Result, error) bool) {
		results, err := appset.Generate(ctx, n.Set.ApplicationSet, options...)
		for _, result := range results {
			if !yield(result, nil) {
				return
			}
		}
		if err != nil {
			yield(appset.Result{}, err)
		}
	}
}

// failSet records the error of a set's run, if there is one.
func (b *builder) failSet(ctx context.Context, n *Node, err error) {
	if err == nil {
		return
	}
	for _, d := range diag.All(err) {
		n.Set.Locate(d)
	}
	if gap := n.fail(err, ""); gap.Reason != source.OverLimit { // What a limit cuts off depends on all before it.
		gap.Inputs = b.setInputs(ctx, n)
	}
	for _, d := range n.Diagnostics {
		for _, row := range d.Rows {
			b.resultBytes += int64(32 + len(row.Source) + len(row.Message))
		}
	}
	if !b.KeepGoing {
		n.Children = nil
	}
}

// sizeOf estimates the memory of a value.
func sizeOf(value any) int64 {
	size := int64(48)
	switch value := value.(type) {
	case string:
		size += int64(len(value))
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		for key, item := range value {
			size += int64(len(key)) + sizeOf(item)
		}
	}
	return size
}
