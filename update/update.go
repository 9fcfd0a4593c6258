// Package update works out what an ApplicationSet controller writes to an
// Application that already exists.
//
// [Rules.Plan] follows Argo CD's controller, in this order:
//
//  1. Only the spec, labels, annotations and finalizers are written.
//  2. Values that mean the same to Argo CD are equal, such as `helm: {}` and no helm.
//  3. The live Application keeps the labels and annotations of the set's
//     preservedFields, and Argo CD's own annotations and hook finalizers.
//  4. It keeps the fields of the set's ignoreApplicationDifferences, unless they
//     lie in a list that changes otherwise.
//
// Whether the set may update at all, by its applicationsSync or because the
// Application is someone else's, is for the caller to decide.
package update

import (
	"context"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/internal/schema"
)

// Rules say what a set leaves alone on its Applications. They are safe for concurrent use.
type Rules struct {
	preserved api.PreservedFields
	ignored   []api.IgnoreApplicationDifference
	queries   map[string]*query // by their expression
}

// NewRules returns the rules of a set, which must not change while they are in use.
func NewRules(set *api.ApplicationSet) *Rules {
	r := &Rules{ignored: set.Spec.IgnoreApplicationDifferences, queries: map[string]*query{}}
	if set.Spec.PreservedFields != nil {
		r.preserved = *set.Spec.PreservedFields
	}
	for _, rule := range r.ignored {
		for _, expression := range rule.JQPathExpressions {
			r.queries[expression] = &query{code: compileQuery(expression)}
		}
	}
	return r
}

// A Plan is the update of one Application.
type Plan struct {
	// Application is a copy of the live one as the controller leaves it. It has
	// the live status, owners and resourceVersion, so it is ready for an Update call.
	Application *api.Application

	Changed   []Field // what the write changes
	Preserved []Field // what was wanted, and is held back by step 3
	Ignored   []Field // what was wanted, and is held back by step 4

	// Lost has the ignored fields that the write removes all the same, because
	// it replaces the list that holds them. They are in Changed too.
	Lost []Field

	// Unevaluated has the jq expressions that were not applied, so Argo CD may
	// hold back more than this plan does. An expression is applied only if it
	// merely selects, with paths, comparisons and tests, and ends within a second.
	Unevaluated []string
}

// A Field is one difference. A value is what JSON has, with a whole number as an
// int64, or nil if the field is absent or null.
type Field struct {
	Path          string // such as spec.sources[0].path or metadata.labels["example.com/team"]
	Before, After any
}

// Plan compares a live Application with the one that the set renders, and changes
// neither. It fails only if ctx ends or an Application holds what JSON cannot.
func (r *Rules) Plan(ctx context.Context, live, wanted *api.Application) (*Plan, error) {
	before, err := encode(live)
	if err != nil {
		return nil, err
	}
	rendered, err := encode(wanted)
	if err != nil {
		return nil, err
	}

	after := preserve(before, rendered, r.preserved)
	plan := &Plan{Preserved: heldBack(before, after, rendered)}
	spec := wanted.Spec.DeepCopy()
	if rules := r.ignoredIn(wanted); rules != nil && !fielddiff.Equal(before, after) {
		s := stripper{name: wanted.Name, namespace: wanted.Namespace, rules: rules, queries: r.queries}
		result, err := s.patch(ctx, before, after)
		if err != nil {
			return nil, err
		}
		plan.Ignored = heldBack(before, result, after)
		plan.Lost = lost(before, result, after)
		plan.Unevaluated = s.unevaluated
		after = result
		spec = schema.Decode[api.ApplicationSpec](objectAt(result, "spec")).DeepCopy()
	}
	plan.Changed = differences(before, after)

	written := schema.Decode[api.Application](object{"metadata": after["metadata"]})
	app := live.DeepCopy()
	app.Labels = written.Labels
	app.Annotations = written.Annotations
	app.Finalizers = written.Finalizers
	app.Spec = *spec
	plan.Application = app
	return plan, nil
}

// NeedsWrite reports whether a change is worth a call to the API server. To add
// `prune: false`, `selfHeal: false` or `allowEmpty: false` is not. Each means the
// same as its absence, and older versions of Argo CD would keep removing it.
func (p *Plan) NeedsWrite() bool {
	return slices.ContainsFunc(p.Changed, func(f Field) bool {
		addsDefault := f.Before == nil && f.After == false && slices.Contains(offByDefault, f.Path)
		return !addsDefault
	})
}

var offByDefault = []string{"spec.syncPolicy.automated.prune", "spec.syncPolicy.automated.selfHeal", "spec.syncPolicy.automated.allowEmpty"}

// Compare returns the differences between two Applications by steps 1 and 2
// alone, as for an Application that no set owns or that is created anew.
func Compare(before, after *api.Application) ([]Field, error) {
	old, err := encode(before)
	if err != nil {
		return nil, err
	}
	now, err := encode(after)
	if err != nil {
		return nil, err
	}
	return differences(old, now), nil
}

func differences(before, after object) (fields []Field) {
	fielddiff.Walk(before, after, func(path string, before, after any) {
		fields = append(fields, Field{path, before, after})
	})
	return fields
}

// heldBack returns the changes to live that were wanted and are not in the result.
func heldBack(live, result, wanted object) []Field {
	unapplied := map[string]bool{}
	for _, field := range differences(result, wanted) {
		unapplied[field.Path] = true
	}
	if len(unapplied) == 0 {
		return nil
	}
	return slices.DeleteFunc(differences(live, wanted), func(f Field) bool { return !unapplied[f.Path] })
}

// lost returns the fields of live that the result lacks though nobody wanted them removed.
func lost(live, result, wanted object) []Field {
	removed := map[string]bool{}
	for _, field := range differences(live, wanted) {
		removed[field.Path] = field.After == nil
	}
	return slices.DeleteFunc(differences(live, result), func(f Field) bool { return f.After != nil || removed[f.Path] })
}
