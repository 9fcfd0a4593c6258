package appset

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/setup"
	"github.com/appset/appset/internal/suggest"
	"github.com/appset/appset/template"
)

// An Option changes what a call does. A call ignores those that do not concern
// it, so one list serves them all.
//
// Options of one kind add up: each listener is called, and limits, targets, codes and
// functions are combined. Where two supply one input or set one limit, the later wins.
//
// The functions that options take are called one at a time, on the goroutine that
// made the call; only those of [WithFuncs] are not. Calls that run side by side and
// share an option, as the renders of one [Template] may, each call its function.
//
// If a function that supplies an input panics, the call ends with an error that
// has the stack. A panic in a listener for warnings or notices reaches the caller.
type Option func(*setup.Options)

// WithRepos supplies the repositories of git generators, and the artifacts of
// oci generators, whose URLs start with oci://. In one call, open is
// asked once for each URL and revision. Package gitrepo opens work trees and
// remotes; any [fs.FS] will do.
//
// For originParam, a repository tells its commit with a method Commit() (string, error),
// and an artifact its digest with Digest() (string, error). Without the method, or
// with an error, it has none.
func WithRepos(open func(ctx context.Context, url, revision string) (fs.FS, error)) Option {
	return func(o *setup.Options) { o.Repos = open }
}

// WithClusters supplies the clusters that have a Secret. In one call, list is
// asked at most once. The library adds the local cluster itself.
func WithClusters(list func(context.Context) ([]generator.Cluster, error)) Option {
	return func(o *setup.Options) { o.Clusters = list }
}

// WithGenerator supplies the rows of one kind of generator: plugin,
// pullRequest, scmProvider, clusterDecisionResource, a kind of the caller's
// own, or a built-in one that g replaces. In one call, g is asked once for each
// request, even if many rows of a matrix lead to it.
func WithGenerator(kind string, g generator.Generator) Option {
	return func(o *setup.Options) {
		if o.Generators == nil {
			o.Generators = map[string]generator.Generator{}
		}
		o.Generators[kind] = g
	}
}

// WithWarnings hands each warning to warn, just before the call returns.
func WithWarnings(warn func(*diag.Diagnostic)) Option {
	return func(o *setup.Options) { o.Warn = both(o.Warn, warn) }
}

// WithNotices hands each notice to notify, just before the call returns. The
// checks behind notices run only with this option or with [WithDeny].
func WithNotices(notify func(*diag.Diagnostic)) Option {
	return func(o *setup.Options) { o.Notice = both(o.Notice, notify) }
}

// both joins two listeners, of which either may be nil.
func both(first, second func(*diag.Diagnostic)) func(*diag.Diagnostic) {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(d *diag.Diagnostic) {
		own := *d // The first may change what it is handed.
		own.Rows = slices.Clone(d.Rows)
		first(d)
		second(&own)
	}
}

// WithDeny makes each warning and notice with one of the codes an error.
// [diag.Every] stands for all of them. A code that is not among [diag.Codes] fails the call.
func WithDeny(codes ...diag.Code) Option {
	mistake := unknownCode("WithDeny", codes)
	return func(o *setup.Options) { o.Deny, o.Mistake = append(o.Deny, codes...), cmp.Or(o.Mistake, mistake) }
}

// WithAllow silences each warning and notice with one of the codes, also under
// [WithStrict] or [diag.Every]. It cannot silence an error. A code that is not among
// [diag.Codes] fails the call.
func WithAllow(codes ...diag.Code) Option {
	mistake := unknownCode("WithAllow", codes)
	return func(o *setup.Options) { o.Allow, o.Mistake = append(o.Allow, codes...), cmp.Or(o.Mistake, mistake) }
}

// unknownCode returns the error for the first code that no diagnostic has, or nil.
func unknownCode(option string, codes []diag.Code) *diag.Diagnostic {
	i := slices.IndexFunc(codes, func(code diag.Code) bool { return code != diag.Every && !slices.Contains(diag.Codes(), code) })
	if i < 0 {
		return nil
	}
	known := []string{string(diag.Every)}
	for _, code := range diag.Codes() {
		known = append(known, string(code))
	}
	return &diag.Diagnostic{Severity: diag.Error, Code: diag.Other,
		Message: fmt.Sprintf("%s: there is no code %q", option, codes[i]), Hint: suggest.Hint(string(codes[i]), known)}
}

// WithStrict makes each warning an error.
func WithStrict() Option {
	return func(o *setup.Options) { o.Strict = true }
}

// WithArgoCD gives what stock Argo CD would: it refuses each of this library's
// additions, and reproduces each difference. Pass it to [Parse] too, which
// alone can see an unquoted expression.
func WithArgoCD() Option {
	return func(o *setup.Options) { o.ArgoCD = true }
}

// WithNewGlobbing reads the file patterns of git generators as doublestar
// globs and not as Git pathspecs, as Argo CD's switch of that name does.
func WithNewGlobbing() Option {
	return func(o *setup.Options) { o.NewGlobbing = true }
}

// WithTarget makes it an error for a set or an Application to have a field that
// the target would strip. A nil target changes nothing.
func WithTarget(target *Target) Option {
	return func(o *setup.Options) { o.Target = o.Target.With(cmp.Or(target, &Target{}).target) }
}

// WithFuncs adds functions to Go templates, in place of any of the same name. Each
// returns a value, or a value and an error.
//
// They are trusted: no limit can interrupt one, though its result is charged, and
// its panic becomes an error. They are called from many goroutines at once. Using
// one is an addition, which [WithArgoCD] refuses.
func WithFuncs(funcs template.FuncMap) Option {
	return func(o *setup.Options) { o.AddFuncs(funcs) }
}

// WithLimits changes the limits whose fields are not zero.
func WithLimits(limits Limits) Option {
	return func(o *setup.Options) { o.Limits = config.Limits(limits).Or(o.Limits) }
}

// Limits bounds the work that a manifest can cause. Past a limit the call ends
// at once, with an error of the code [diag.Limit]. A zero field has its default.
//
// A step is well under a microsecond of work. Bytes count all that is built,
// whether or not it is kept.
type Limits struct {
	InputBytes int64 // of a manifest or parameter file, with its aliases expanded
	Depth      int   // of nested data, generators or template calls
	Rows       int   // in a set, or from any generator in it
	Steps      int64 // for one Application
	Bytes      int64 // that one Application's templates build
	RunSteps   int64 // for a whole call
	RunBytes   int64 // for a whole call
}

// DefaultLimits returns the limits that apply unless they are changed.
func DefaultLimits() Limits { return Limits(config.Limits{}.OrDefault()) }
