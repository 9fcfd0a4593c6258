package gitrepo

import (
	"bytes"
	"context"
	"strings"
)

// AsCommitted returns what a file of the work tree would hold in a commit, and so for
// Argo CD. Git may check text out with CRLF, and take that back when it is added.
func (f *folder) AsCommitted(name string, content []byte) []byte {
	if !bytes.Contains(content, []byte("\r\n")) || !f.converted()[name] {
		return content
	}
	return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
}

// convertedFiles has the files below dir whose line ends git add would change. Git reads
// every file to tell, so it is asked only once one has CRLF. Outside Git there are none.
func convertedFiles(ctx context.Context, dir string) map[string]bool {
	if top, _ := topFolder(dir); top == "" {
		return nil
	}
	// Where git fails, each file counts as it lies on the disk.
	g := inWorkTree(dir)
	listing, _ := g.run(ctx, "ls-files", "-z", "--eol", "--cached", "--others", "--exclude-standard")
	setting, _ := g.query(ctx, "config", "core.autocrlf")
	converted := map[string]bool{}
	for record := range records(listing) {
		about, name, _ := strings.Cut(record, "\t")
		_, attributes, _ := strings.Cut(about, "attr/")
		attribute, _, _ := strings.Cut(attributes, " ")
		// Where Git itself decides what is text, it leaves a file that was committed with CRLF as it is.
		isAutomatic := attribute == "text=auto" || attribute == "" && (setting == "true" || setting == "input")
		isLeftAlone := strings.Contains(about, "w/-text") || strings.Contains(about, "i/crlf") || strings.Contains(about, "i/mixed")
		if attribute == "text" || isAutomatic && !isLeftAlone {
			converted[name] = true
		}
	}
	return converted
}
