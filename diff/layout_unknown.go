package diff

import (
	"slices"
	"strings"

	"github.com/appset/appset/diff/internal/format"
)

var failedWhere = map[string]string{"base": " (in the base)", "head": " (in the head)"}

// addUnknown gives each reason once, under all that have it.
func (l *layout) addUnknown(heading string, unknown []Unknown) {
	heading = strings.Replace(heading, "%s", countUnknown(unknown), 1)
	if len(unknown) == 0 {
		return
	}
	heading = strings.Replace(heading, "%s", format.Plural(len(unknown), "is", "are"), 1)
	for _, alike := range format.GroupBy(unknown, func(u Unknown) [3]string { return [3]string{u.Side, u.Reason, u.Cure} }) {
		b, first := format.Block{Heading: heading}, alike[0]
		for _, group := range format.GroupBy(alike, func(u Unknown) [3]string { return [3]string{u.Installation, u.Set, u.File} }) {
			var names []string
			for _, u := range group {
				if u.Application != "" {
					names = append(names, u.Application)
				}
			}
			var mark byte
			if names == nil { // It is the set or the file itself that is unknown.
				mark = '?'
			}
			b.Names = append(b.Names, format.NewLine(mark, place(group[0].Set, group[0].File, group[0].Installation)))
			b.Names = append(b.Names, format.NameLines('?', names)...)
		}
		reason := strings.TrimSpace(strings.Join(strings.Fields(first.Reason), " ") + failedWhere[first.Side])
		b.Details = format.NoteLines(slices.DeleteFunc([]string{reason, first.Cure}, func(text string) bool { return text == "" })...)
		l.Blocks, heading = append(l.Blocks, b), ""
	}
}

func countUnknown(unknown []Unknown) string {
	counts := map[string]int{}
	for _, u := range unknown {
		switch {
		case u.Application != "":
			counts["Application"]++
		case u.Set != "":
			counts["set"]++
		default:
			counts["path"]++
		}
	}
	var parts []string
	for _, noun := range []string{"set", "Application", "path"} {
		if counts[noun] > 0 {
			parts = append(parts, format.Count(counts[noun], noun))
		}
	}
	return strings.Join(parts, " and ")
}
