package appset

import (
	"context"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/preflight"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/rows"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/setup"
	"github.com/appset/appset/internal/validate"
)

// Validate checks that an Application has its required fields, that Kubernetes
// would take its name, labels and annotations and, given [WithTarget], that no
// field would be stripped. It warns of a missing source or destination.
func Validate(app *api.Application, opts ...Option) error {
	return run.Do(context.Background(), &setup.New(opts).Settings, nil, func(r *run.Run) {
		if app == nil {
			r.Log.Errorf(diag.Invalid, report.Place{}, "the Application is nil")
			return
		}
		inApplication := func(path *report.Path, _ bool) report.Place { return report.Place{Path: path} }
		(&validate.Validator{Run: r, SourceOf: inApplication}).Application(app)
	})
}

// Check finds what is wrong with a set before it has rows, as an admission webhook
// must. That is what [Generate] is sure to refuse for every row: in the set's fields, in
// its generators' settings and selectors, in a string, a variable or a when, or in the
// Application that its templates make, such as a missing project or a name that cannot be valid.
//
// It runs no generator and needs no input, though a kind of the caller's own must be
// named with [WithGenerator]. It passes what a row could mend. A templatePatch that
// reads the row could mend any field but the project.
func Check(ctx context.Context, set *api.ApplicationSet, opts ...Option) error {
	return withModel(ctx, set, opts, func(checked *model.Set, r *run.Run) {
		runner := rows.NewRunner(checked, r)
		preflight.Check(checked, runner.CheckFinisher(), r)
		runner.Check()
	})
}
