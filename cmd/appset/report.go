package main

import (
	"bufio"
	"context"
	"io"
	"path/filepath"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/internal/staging"
)

// A report is the messages of one call, which decide its exit status.
type report struct {
	*console.Report
	stderr io.Writer
}

func newReport(stderr io.Writer) *report { return &report{console.NewReport(stderr), stderr} }

// replace applies a replacement and says what it did. It names the removed
// files, since those cannot be looked at.
func (r *report) replace(ctx context.Context, files staging.Replacement) error {
	if err := files.Apply(ctx); err != nil {
		return err
	}
	r.Note("Wrote " + console.Count(len(files.Write), "file") + " in " + files.Dir)
	for _, name := range files.Remove {
		r.Note("Removed " + filepath.Join(files.Dir, name))
	}
	return nil
}

// output prints a result through a buffer.
func (r *report) output(stdout io.Writer, write func(*bufio.Writer) error) {
	w := bufio.NewWriterSize(stdout, 64<<10)
	err := write(w)
	if err == nil {
		err = w.Flush()
	}
	r.AddError(err)
}

// outputBytes prints a result that is complete.
func (r *report) outputBytes(stdout io.Writer, result []byte) {
	_, err := stdout.Write(result)
	r.AddError(err)
}

// finish prints the messages, and returns what a subcommand returns.
func (r *report) finish() error {
	r.Print()
	return r.outcome()
}

func (r *report) outcome() error {
	if r.Failed() {
		return errFailed
	}
	return nil
}

func (r *report) addAll(diagnostics []*diag.Diagnostic) {
	for _, d := range diagnostics {
		r.Add(d)
	}
}
