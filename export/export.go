// Package export rewrites an ApplicationSet that uses this library's additions
// into one for a stock Argo CD, with its generators still live.
//
// [Rewrite] gives a set that needs nothing but Argo CD. [ViaPlugin] takes many
// more sets, and gives one that calls the plugin of package serve.
package export

import (
	"cmp"
	"context"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/export/internal/viaplugin"
	"github.com/appset/appset/internal/argocd"
	"github.com/appset/appset/internal/askonce"
	"github.com/appset/appset/internal/expr"
	"github.com/appset/appset/internal/manifest"
	"github.com/appset/appset/internal/model"
	"github.com/appset/appset/internal/report"
	"github.com/appset/appset/internal/run"
	"github.com/appset/appset/internal/schema"
	"github.com/appset/appset/internal/setup"
	"github.com/appset/appset/internal/stripped"
	"github.com/appset/appset/internal/target"
)

// Rewrite returns a set that Argo CD's CRD admits, and of which Argo CD makes
// the Applications that [appset.Generate] makes of the given one.
//
//   - A partial template gets what the CRD requires.
//   - A value that a generator overrides with false, 0, [] or null moves from
//     the main template to the other generators' templates.
//   - Under Go templates, typed expressions move into a generated templatePatch,
//     which is applied before the set's own.
//   - A templated preserveResourcesOnDeletion becomes true, and each row that
//     needs the finalizer gets it.
//   - The rows of lists are written out as defaults, vars, when and prefix leave them.
//
// The result is for Argo CD 3.5, unless [appset.WithTarget] names another release.
// What has no exact equivalent there is an error with the code [diag.NotExportable].
//
// Rewrite needs no inputs. It renders both sets, each within the limits, for the
// rows that it can have: those of lists and of any input that opts supply, which
// it asks once. It refuses if the results differ. A few differences lie in what
// other rows hold, such as a large number; the manual lists them.
func Rewrite(ctx context.Context, set *api.ApplicationSet, opts ...appset.Option) (*api.ApplicationSet, error) {
	return runExport(ctx, set, opts, (*exporter).rewrite)
}

// exporter rewrites a copy of a set's data in place.
type exporter struct {
	*run.Run

	Options *setup.Options // These are the run's settings with the inputs.

	// These describe the original set.
	set      *api.ApplicationSet
	template *model.Template
	specAt   report.Place
	language expr.Language

	// These are the copy, its spec, and the tree of the generators in it.
	data, spec map[string]any
	generators []*model.Generator

	// The target says which fields an Application may have. The release says which
	// functions and generators Argo CD has. They differ only if the target is a CRD.
	target, release *target.Target

	refusalHint string

	stringMaps    map[string]bool // It has the dotted names of the maps in a row that hold only strings.
	arbitraryRows []report.Place  // These generators' rows may hold anything, such as a large number.
}

const defaultRelease = "3.5"

// runExport checks a set, and hands a copy of it to rewrite. That returns nil
// only if it has logged an error.
func runExport(ctx context.Context, set *api.ApplicationSet, opts []appset.Option, rewrite func(*exporter) *api.ApplicationSet) (*api.ApplicationSet, error) {
	o, e := setup.New(opts), &exporter{set: set, stringMaps: map[string]bool{}}
	e.release, _ = target.Release(defaultRelease) // It is a valid one.
	e.target = cmp.Or(o.Target, e.release)
	if e.target.Release() != "" {
		e.release = e.target
	}
	// Only the export has to suit Argo CD. The original is read by this library's rules.
	o.ArgoCD, o.Target, o.Inputs = false, nil, askonce.Inputs(o.Inputs)

	var exported *api.ApplicationSet
	err := run.Do(ctx, &o.Settings, model.OriginOf(set), func(r *run.Run) {
		e.Run, e.Options = r, o
		if e.copySet() {
			exported = rewrite(e)
		}
	})
	if err != nil {
		return nil, err
	}
	return exported, nil
}

// copySet returns false if it logged an error.
func (e *exporter) copySet() bool {
	encoded, ok := model.Encode(e.set, e.Run)
	if !ok {
		return false
	}
	at := report.Place{Origin: e.set.Origin}
	copied, ok := e.Normalize(encoded, at)
	if !ok {
		return false
	}
	e.data, e.specAt = copied.(map[string]any), at.Key("spec")
	e.spec = objectAt(e.data, "spec")
	e.generators = model.Tree(e.data, e.set.Origin, setup.Defaults())
	e.dropEmptyAdditions()
	e.template = model.OwnTemplate(e.set, e.Run)
	e.language = expr.NewLanguage(e.set.Spec.Mode(), e.set.Spec.GoTemplateOptions, e.specAt.Key("goTemplateOptions"), e.Run)
	return e.template != nil
}

func (e *exporter) rewrite() *api.ApplicationSet {
	e.refusalHint = "appset export --via-plugin NAME leaves the rendering to a plugin, and so takes nearly every addition"
	if e.set.Spec.StringTemplate != "" {
		e.refuse(e.specAt.Key("stringTemplate").OnKey(), "Argo CD cannot keep parameters from changing the structure of a whole body")
		return nil
	}
	e.checkGenerators()
	e.foldRows()
	if e.Log.Errors() > 0 {
		return nil
	}
	e.rewriteGenerators()
	generators := e.separateTemplates()
	preserve := e.rewriteSyncPolicy(generators)
	e.rewritePatch(generators, preserve)
	e.writeTemplates(generators)
	if preserve != nil && !e.isGo() {
		e.splitByFinalizer(generators, preserve)
	}
	if e.Log.Errors() > 0 {
		return nil
	}

	exported := e.decode()
	original, ok := e.tryOriginal()
	if !ok {
		return nil
	}
	exported.Origin = e.set.Origin // Most fields are where they were, so messages can point into the original.
	e.verify(original, exported, e.Options.Inputs, e.placeInRewrite)
	exported.Origin = nil
	for _, at := range e.arbitraryRows {
		if e.Options.Repos == nil && at.Path.Step() == "files" || e.Options.Generators["plugin"] == nil && at.Path.Step() == "plugin" {
			e.warnOfUnknownRows(at)
		}
	}
	return exported
}

// decode returns the rewritten data as a set that has all that Argo CD's CRD requires.
func (e *exporter) decode() *api.ApplicationSet {
	delete(e.spec, "stringTemplate")
	status, hasStatus := e.data["status"]
	delete(e.data, "status")
	fillRequired(schema.For[api.ApplicationSet](), e.data)
	if hasStatus {
		e.data["status"] = status
	}
	return manifest.DecodeSet(e.data)
}

// templateOf returns the main template under that of one of the set's own
// generators. It refuses each field in it that the target would drop.
func (e *exporter) templateOf(g *model.Generator) *model.Template {
	partial, _ := g.Written["template"].(map[string]any)
	// The export makes Argo CD merge them in the same way, so no difference is warned of.
	merged := e.template.With(partial, g.At.Key("template"), argocd.Switch{Log: &report.Log{}})
	refuse := func(path *report.Path, reason string) {
		e.refuse(merged.Fields.PlaceOf(path).OnKey(), "%s would drop the unknown field %s, %s", e.target.Name, path.Step(), reason).
			Hint = "correct or remove the field, or name a later release with --target"
	}
	fields := merged.Unrendered()
	stripped.InApplication(e.target, fields, refuse)
	for _, key := range viaplugin.UnknownMetadata(fields) {
		refuse(report.PathOf("metadata", key), "which no Kubernetes object has")
	}
	return merged
}

func (e *exporter) isGo() bool { return e.language.Mode == api.GoTemplate }

func (e *exporter) refuse(at report.Place, format string, args ...any) *report.Problem {
	problem := e.Log.Errorf(diag.NotExportable, at, "this cannot be exported: "+format, args...)
	problem.Hint = e.refusalHint
	return problem
}

// objectAt returns the object under a key, which it adds if need be.
func objectAt(parent map[string]any, key string) map[string]any {
	object, ok := parent[key].(map[string]any)
	if !ok {
		object = map[string]any{}
		parent[key] = object
	}
	return object
}
