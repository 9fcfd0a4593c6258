package outdir

import (
	"strconv"
	"strings"
)

// An export is known by these lines in a later run, so they must never change.
const (
	originLine       = "# Written by appset export from "
	warningLine      = "# Do not edit this. Change the original, and export again.\n"
	repositoryLine   = "# The original's repository is "
	installationLine = "# This is for the installation "
)

// A header starts an export. It has no version or time, which would make every export stale.
type header struct {
	origin     string
	repository string // empty on standard output, and in the files of earlier releases
	// installation tells an installation's folder from one that another call has filled.
	installation string
}

func (h header) String() string {
	text := originLine + strconv.Quote(h.origin) + ".\n" + warningLine
	if h.repository != "" {
		text += repositoryLine + strconv.Quote(h.repository) + ".\n"
	}
	if h.installation != "" {
		text += installationLine + strconv.Quote(h.installation) + ".\n"
	}
	return text
}

// Header returns the comment that says where an export came from.
func (e Export) Header() string { return header{origin: e.Origin}.String() }

// IsExport reports whether a text starts with the header of an export.
func IsExport(text string) bool {
	h, _ := cutHeader(text)
	return h.origin != ""
}

// cutHeader returns the zero header for a text that has none.
func cutHeader(text string) (h header, body string) {
	h.origin, body = cutQuoted(text, originLine)
	if h.origin != "" {
		h.repository, body = cutQuoted(strings.TrimPrefix(body, warningLine), repositoryLine)
		h.installation, body = cutQuoted(body, installationLine)
	}
	return h, body
}

// cutQuoted takes off the first line if it is the prefix and then a quoted value.
func cutQuoted(text, prefix string) (value, rest string) {
	rest, hasPrefix := strings.CutPrefix(text, prefix)
	quoted, err := strconv.QuotedPrefix(rest)
	if !hasPrefix || err != nil {
		return "", text
	}
	value, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
	_, rest, _ = strings.Cut(rest, "\n")
	return value, rest
}
