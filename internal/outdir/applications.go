// Package outdir plans the folders that the command writes: Applications, exports
// and saved rows. It decides which files are the command's own to replace or
// remove, and leaves the change itself to package staging.
package outdir

import (
	"bufio"
	"bytes"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/internal/spool"
	"github.com/appset/appset/internal/staging"
	"github.com/appset/appset/internal/userfile"
)

// Applications is a folder with a file for each Application.
type Applications struct {
	dir     string
	encoder encode.Encoder
	held    *spool.Spool
	printed []printedApplication
}

// A printedApplication is what naming and writing its file takes.
type printedApplication struct {
	installation, namespace, name string
	size                          int64 // of its text
}

// NewApplications takes the format "yaml" or "json", and an empty spool for the text.
func NewApplications(dir, format string, held *spool.Spool) *Applications {
	return &Applications{dir: dir, encoder: encode.Encoder{Format: format}, held: held}
}

// Add keeps the text of an Application.
func (a *Applications) Add(installation string, app *api.Application) error {
	start := a.held.Printed()
	err := a.encoder.Encode(a.held.Out, app)
	a.printed = append(a.printed, printedApplication{installation, app.Namespace, app.Name, a.held.Printed() - start})
	return err
}

// Plan returns the change that writes the files and removes none. It refuses to
// replace a file that holds anything but the Application that is to go into it.
func (a *Applications) Plan(limits appset.Limits) (staging.Replacement, error) {
	r := staging.Replacement{Dir: a.dir, Write: a.files()}
	limits.InputBytes = max(limits.InputBytes, limits.RunBytes) // An earlier run may have written that much.
	for i, file := range r.Write {
		app := a.printed[i]
		err := checkReplaceable(filepath.Join(a.dir, file.Name), limits.InputBytes, "--out-dir", "just the Application "+app.name, func(content []byte) bool {
			if _, name, namespace := onlyApplication(beforeSpec(content), limits); name == app.name && namespace == app.namespace {
				return true
			}
			stored, name, namespace := onlyApplication(content, limits)
			// A set may move to another namespace, and its Applications with it.
			return stored != nil && name == app.name && (namespace == app.namespace || a.printsAs(stored, content))
		})
		if err != nil {
			return r, err
		}
	}
	var err error
	r.Contents, err = a.held.Contents()
	return r, err
}

// files gives each Application NAME.EXT. Namesakes get NAMESPACE_NAME.EXT or, if
// that is not enough, INSTALLATION_NAMESPACE_NAME.EXT. No valid name or namespace
// holds an underscore, so the forms cannot clash.
func (a *Applications) files() []staging.File {
	uses := map[string]int{} // by NAME, and for namesakes also by NAMESPACE_NAME
	for _, app := range a.printed {
		uses[app.name]++
	}
	for _, app := range a.printed {
		if uses[app.name] > 1 {
			uses[app.namespace+"_"+app.name]++
		}
	}
	files := make([]staging.File, len(a.printed))
	for i, app := range a.printed {
		name := app.name
		if uses[name] > 1 {
			name = app.namespace + "_" + name
		}
		if uses[name] > 1 { // The namespace was not enough.
			name = app.installation + "_" + name
		}
		files[i] = staging.File{Name: url.QueryEscape(name) + "." + a.encoder.Format, Size: app.size}
	}
	return files
}

// Stale lists the files that an earlier run wrote and this one does not. A file
// that is named as one of those, but was written or edited by someone else, is
// left out with a notice.
func (a *Applications) Stale(limits appset.Limits, notice func(*diag.Diagnostic)) (names []string, err error) {
	entries, err := readFolder(a.dir)
	if err != nil {
		return nil, err
	}
	current := map[string]bool{}
	for _, file := range a.files() {
		current[file.Name] = true
	}
	for _, entry := range entries {
		stem, hasExtension := strings.CutSuffix(entry.Name(), "."+a.encoder.Format)
		if current[entry.Name()] || !hasExtension || !entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(a.dir, entry.Name())
		content, err := userfile.ReadAtMost(path, limits.InputBytes+1)
		if err != nil {
			return nil, userfile.Error(path, err)
		}
		app, name, namespace := onlyApplication(content, limits)
		isNamedSo := stem == url.QueryEscape(name) || strings.HasSuffix("_"+stem, url.QueryEscape("_"+namespace+"_"+name))
		switch {
		case app == nil || !isNamedSo:
		case a.printsAs(app, content):
			names = append(names, entry.Name())
		default:
			notice(&diag.Diagnostic{
				Severity: diag.Notice, Code: diag.Ignored, Position: diag.Position{File: path},
				Message: "no set gives this Application, but --prune keeps the file, since it is not as appset writes one",
				Hint:    "remove it yourself if the Application is meant to go",
			})
		}
	}
	return names, nil
}

// onlyApplication returns nil unless a file holds one Application and nothing else.
func onlyApplication(content []byte, limits appset.Limits) (app map[string]any, name, namespace string) {
	documents, err := appset.ParseRows("", content, appset.WithLimits(limits))
	if err != nil || len(documents) != 1 {
		return nil, "", ""
	}
	app = documents[0].Params
	if app["apiVersion"] != api.APIVersion || app["kind"] != "Application" {
		return nil, "", ""
	}
	metadata, _ := app["metadata"].(map[string]any)
	name, _ = metadata["name"].(string)
	namespace, _ = metadata["namespace"].(string)
	return app, name, namespace
}

// beforeSpec returns what precedes the spec in a file of one document that is laid
// out as ours are, and otherwise nil. The spec may be too large or deep to parse.
func beforeSpec(content []byte) []byte {
	if bytes.Contains(content, []byte("\n---")) || bytes.Contains(content, []byte("\n{")) {
		return nil
	}
	if head, _, ok := bytes.Cut(content, []byte("\nspec:")); ok {
		return head
	}
	if head, _, ok := bytes.Cut(content, []byte("\n  \"spec\":")); ok {
		return append(slices.Clip(head), `"spec": {}}`...)
	}
	return nil
}

// printsAs reports whether a file is just what printing its value gives, but for
// the line ends, which Git may have changed.
func (a *Applications) printsAs(value any, content []byte) bool {
	want := &expectedText{bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))}
	w := bufio.NewWriter(want)
	return a.encoder.Encode(w, value) == nil && w.Flush() == nil && len(want.rest) == 0
}

// An expectedText is a writer that takes only one text.
type expectedText struct{ rest []byte }

func (e *expectedText) Write(text []byte) (int, error) {
	rest, ok := bytes.CutPrefix(e.rest, text)
	if !ok {
		return 0, errors.New("the text differs")
	}
	e.rest = rest
	return len(text), nil
}
