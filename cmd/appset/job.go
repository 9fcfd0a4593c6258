package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/appset/appset"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/spool"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/project"
)

// A job is one call of a subcommand that reads manifests.
type job struct {
	*report
	// ctx ends at an interrupt, or at the --timeout.
	ctx    context.Context
	stdout io.Writer
	config project.Config
	// project has only the flags' settings until it has been opened.
	project   *project.Project
	allowance spool.Allowance
	// last, if not nil, runs after the messages have been printed. Its error decides the exit status.
	last func() error
}

// run returns a subcommand's RunE. It fails at once for a wrong call. Later errors go into the job's report.
func (f *inputFlags) run(do func(*job)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, paths []string) (err error) {
		j := &job{report: newReport(cmd.ErrOrStderr()), stdout: cmd.OutOrStdout()}
		if j.config, err = f.config(cmd, paths, j.Progress()); err != nil {
			return err
		}
		j.project = &project.Project{Limits: j.config.Limits, Policy: j.config.Policy}
		j.config.Report = j.keep
		j.allowance.Limit = func() int64 { return j.limits().RunBytes } // The project file may yet change it.
		ctx, stop := interruptible(cmd.Context(), f.timeout)
		defer stop()
		j.ctx = ctx
		do(j)
		if j.last != nil {
			return j.last()
		}
		return j.finish()
	}
}

// read calls a function that reads the repository and writes nothing. Once the context ends, a
// build stops promptly and removes its files. A read of standard input or a parse cannot be
// canceled, so the process then ends without it.
func (j *job) read(do func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		do()
	}()
	select {
	case <-done:
	case <-j.ctx.Done():
		select {
		case <-done:
		case <-time.After(time.Second):
			j.checkContext()
			j.Print()
			os.Exit(exitFailed)
		}
	}
	j.checkContext()
}

func interruptible(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	if timeout == 0 {
		return ctx, stop
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the time limit of --timeout %v has passed", timeout))
	return ctx, func() { cancel(); stop() }
}

// checkContext adds an error if the context has ended, and no message says so yet.
func (j *job) checkContext() {
	cause := context.Cause(j.ctx)
	tellsOfCause := func(d *diag.Diagnostic) bool { return errors.Is(d, cause) && d.Code == diag.Canceled }
	if cause != nil && !slices.ContainsFunc(j.All(), tellsOfCause) {
		j.Add(&diag.Diagnostic{Severity: diag.Error, Code: diag.Canceled, Message: cause.Error(), Cause: cause})
	}
}

// keep adds a message to the report, and counts it against RunBytes.
func (j *job) keep(d *diag.Diagnostic) {
	if d.Code == diag.Addition && j.config.ArgoCD == nil { // No flag has asked for the refusal, so the project file has.
		d = withHint(d, "to use the addition, remove argocd: true from .appset.yaml, or pass --argocd=false")
	}
	j.allowance.CountMessage(d)
	j.Add(d)
}

// withHint returns a copy of a message that has one more hint.
func withHint(d *diag.Diagnostic, hint string) *diag.Diagnostic {
	if d.Hint != "" {
		hint = d.Hint + "; " + hint
	}
	copied := *d
	copied.Hint = hint
	return &copied
}

// inventory builds the project's inventory. It is an error if that has nothing of the given kinds.
func (j *job) inventory(options inventory.Options, kinds ...inventory.Kind) (inv *inventory.Inventory) {
	j.read(func() {
		j.project = project.Open(j.ctx, j.config)
		inv, _ = j.project.Inventory(j.ctx, options) // Its errors have gone to the report.
		if j.ctx.Err() == nil {
			j.AddError(j.project.CheckFound(inv, kinds...))
		}
	})
	j.allowQuoting()
	return inv
}

func (j *job) render(applications []*inventory.Node) {
	inventory.Render(j.ctx, applications, j.config.Progress)
	j.checkContext()
}

// allowQuoting lets messages show the lines of the manifests. No other file is quoted,
// since it may hold credentials.
func (j *job) allowQuoting() {
	for name, content := range j.project.Manifests() {
		j.MayQuote(name, content)
	}
}

// load finds the project's sets.
func (j *job) load() {
	j.read(func() { j.project, _ = project.Load(j.ctx, j.config) }) // Its errors have gone to the report.
	j.allowQuoting()
}

// eachSet loads the project, and calls do for each set until a limit ends the run.
func (j *job) eachSet(do func(*project.Set) error) {
	j.load()
	for _, set := range j.project.Sets {
		err := cmp.Or(context.Cause(j.ctx), j.allowance.Require(0)) // The messages of earlier sets may have used it up.
		if err == nil {
			err = do(set)
		}
		if j.ctx.Err() != nil {
			break
		}
		for _, d := range diag.All(err) {
			set.Locate(d)
			j.keep(d)
		}
		if slices.ContainsFunc(diag.All(err), func(d *diag.Diagnostic) bool { return d.Code == diag.Limit }) {
			break
		}
	}
	j.checkContext()
}

// readAsWritten is for a subcommand that rewrites the files that it is given, and so never builds them.
func (j *job) readAsWritten() {
	for _, path := range j.config.Paths {
		if !isFolder(path) {
			j.config.Manifests = append(j.config.Manifests, path)
		}
	}
	j.config.Paths = slices.DeleteFunc(slices.Clone(j.config.Paths), func(path string) bool { return !isFolder(path) })
}

// limits returns the limits for the whole call, with the defaults filled in.
func (j *job) limits() appset.Limits {
	return appset.Limits(config.Limits(j.project.Limits).OrDefault())
}

// warn reports a diagnostic of the command's own, by the rules for --strict,
// --deny and --allow. It is a warning unless it has a severity. The set is nil
// if it is about none.
func (j *job) warn(set *project.Set, d *diag.Diagnostic) {
	d.Severity = cmp.Or(d.Severity, diag.Warning)
	policy := j.project.Policy
	if set != nil {
		policy = set.Policy
	}
	if policy.Apply(d) {
		j.Add(d)
	}
}
