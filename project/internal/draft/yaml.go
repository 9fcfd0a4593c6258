package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The draft is written line by line, since an encoder cannot lay out its comments.

func (w *writer) line(format string, args ...any) {
	w.WriteString(strings.TrimRight(w.indent+fmt.Sprintf(format, args...), " ") + "\n")
}

// comment writes a text as wrapped comment lines. A line break or a control character
// becomes a space, so that no text can end the comment and be read as a setting.
func (w *writer) comment(text string) {
	const width = 100
	line := ""
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		if line != "" && len(w.indent)+len(line)+len(word) > width {
			w.line("#%s", line)
			line = ""
		}
		line += " " + strings.ToValidUTF8(word, "?")
	}
	if line != "" {
		w.line("#%s", line)
	}
}

// section writes the first line of a key. Only a top-level key gets its comment.
func (w *writer) section(line, comment string) {
	if w.indent == "" {
		w.line("")
		w.comment(comment)
	}
	w.line("%s", line)
}

// setting writes a key with its value, unless that is empty.
func (w *writer) setting(key, value, comment string) {
	if value != "" {
		w.section(key+": "+scalar(value), comment)
	}
}

// list writes a key with its entries, unless there are none.
func (w *writer) list(key, comment string, entries []Entry) {
	if len(entries) > 0 {
		w.section(key+":", comment)
	}
	for _, entry := range entries {
		w.comment(entry.Comment)
		w.line("- %s", scalar(entry.Value))
	}
}

func uncommented(values ...string) (entries []Entry) {
	for _, value := range values {
		entries = append(entries, Entry{Value: value})
	}
	return entries
}

var plainScalar = regexp.MustCompile(`^(\.|\.?[A-Za-z]([\w./+-]|:[\w/]|@)*)$`)

// scalar returns a string as YAML. The reader takes any plain scalar as it is
// written but for a null, and editors must not take one for a boolean.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n", ".inf", ".nan"}, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}
