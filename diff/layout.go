package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/diff/internal/format"
	"github.com/appset/appset/internal/fielddiff"
)

// A layout puts a report in the order in which it is read.
type layout struct {
	format.Document
	showsNamespaces bool
}

// document has first what is deleted, then what is unknown, then the rest.
func (r *Report) document() *format.Document {
	l := &layout{showsNamespaces: r.spansNamespaces()}
	deletions := slices.IndexFunc(r.Changes, func(c Change) bool { return !c.Action.deletes() || c.BlockedBy != "" })
	if deletions < 0 {
		deletions = len(r.Changes)
	}
	resources := r.shownResources()
	l.addChanges(r.Changes[:deletions])
	l.addRemovals("Delete %s", resources.going, true)
	l.addUnknown("Unknown: %s could not be compared", r.Unknown)
	l.addUnknown("Opaque: %s may change, and %s not compared", r.Opaque)
	l.addRemovals("Leave %s in the cluster", resources.staying, false)
	l.addDetails(pointers(r.Changes[:deletions]), func(n int, moves bool) string {
		if moves {
			return "Recreate " + applications(n) + " with another destination"
		}
		return "Recreate " + applications(n) + " with other values"
	})
	l.addChanges(r.Changes[deletions:])
	l.addUpdates(resources.updated)
	l.addCreations(resources.created)
	l.addDetails(pointers(r.Ignored), func(n int, _ bool) string { return "Ignore differences in " + applications(n) })

	var notes []string
	for _, note := range r.Notes {
		if note == baseLacksProjectFile || note == bothLackProjectFile {
			l.Lead = append(l.Lead, note)
		} else {
			notes = append(notes, note)
		}
	}
	if len(notes) > 0 {
		l.Blocks = append(l.Blocks, format.Block{Heading: "Notes", Names: format.NoteLines(notes...)})
	}
	l.addMessages(r)
	if r.Compared.Branch != "" {
		l.Footer = append(l.Footer, fmt.Sprintf("The base is %.12s, the merge base with %s.", r.Compared.Base, format.Printable(r.Compared.Branch)))
	}
	if r.Invented {
		l.Warnings = append(l.Warnings, "This report rests on invented sample clusters or rows, so the real Applications may differ.")
	}
	l.Summary = r.summary(resources)
	return &l.Document
}

func (r *Report) spansNamespaces() bool {
	namespaces := map[string]bool{"": true}
	for _, change := range slices.Concat(pointers(r.Changes), pointers(r.Ignored)) {
		namespaces[change.Namespace] = true
	}
	return len(namespaces) > 2
}

func pointers[T any](items []T) []*T {
	list := make([]*T, len(items))
	for i := range items {
		list[i] = &items[i]
	}
	return list
}

// at returns the items at some indexes.
func at[T any](items []T, indexes []int) (chosen []T) {
	for _, i := range indexes {
		chosen = append(chosen, items[i])
	}
	return chosen
}

func (l *layout) addChanges(changes []Change) {
	for _, kind := range format.GroupBy(pointers(changes), func(c *Change) string { return heading(c, 1) }) {
		first := kind[0]
		if first.Action == Update {
			l.addDetails(kind, func(n int, moves bool) string {
				if moves && first.BlockedBy == "" {
					return "Change the destination of " + applications(n)
				}
				return heading(first, n)
			})
			continue
		}
		for _, alike := range format.GroupBy(kind, func(c *Change) string { return strings.Join(c.Notes, "\n") }) {
			l.Blocks = append(l.Blocks, format.Block{
				Heading: heading(first, len(alike)), Names: l.nameLines(alike), Details: format.NoteLines(alike[0].Notes...),
				Deletes: first.Action.deletes() && first.BlockedBy == "",
			})
		}
	}
}

// addDetails shows each difference once, under the names of those that have it.
func (l *layout) addDetails(changes []*Change, heading func(n int, moves bool) string) {
	items := make([]format.Item, len(changes))
	for i, change := range changes {
		items[i] = format.Item{Name: change.Name, Fields: shownFields(change.Fields, change.DestinationChanged)}
		if change.Action == Update { // The notes of a recreation stand with its deletion.
			items[i].Notes = slices.DeleteFunc(slices.Clone(change.Notes), isAboutDestination)
		}
	}
	for _, shared := range format.Share(items) {
		notes := changes[shared.Items[0]].Notes
		if i := slices.IndexFunc(notes, isAboutDestination); shared.Moves && i >= 0 {
			shared.Lines = slices.Concat(shared.Lines, format.NoteLines(notes[i]))
		}
		l.Blocks = append(l.Blocks, format.Block{
			Heading: heading(len(shared.Items), shared.Moves), Names: l.nameLines(at(changes, shared.Items)), Details: shared.Lines, Folds: !shared.Moves,
		})
	}
}

func isAboutDestination(note string) bool {
	return note == leavesOldCluster || note == leavesOldNamespace
}

// shownFields is the only way from a report's fields to text, so none can show what is hidden.
func shownFields(fields []Field, changesDestination bool) (all []format.Field) {
	show := func(value any) (any, bool) {
		if hidden, ok := value.(Hidden); ok {
			return hidden.Shown, true
		}
		return value, false
	}
	for _, f := range fields {
		before, isHidden := show(f.Before)
		after, _ := show(f.After)
		all = append(all, format.Field{
			Path: f.Path, Before: before, After: after,
			IsHidden: isHidden && fielddiff.Equal(before, after), Moves: changesDestination && strings.HasPrefix(f.Path, "spec.destination"),
		})
	}
	return all
}

// heading says what happens to n Applications that fare as c does.
func heading(c *Change, n int) string {
	its := format.Plural(n, "its", "their")
	switch {
	case c.BlockedBy != "":
		return fmt.Sprintf("Blocked by applicationsSync %s: %s %s", c.BlockedBy, c.Action, applications(n))
	case c.Action == Create:
		return "Create " + applications(n)
	case c.Action == Update:
		return "Update " + applications(n)
	case c.Action == Delete && c.DeletesWorkloads:
		return fmt.Sprintf("Delete %s and %s workloads", applications(n), its)
	case c.Action == Delete:
		return fmt.Sprintf("Delete %s, leaving %s workloads running", applications(n), its)
	case c.DeletesWorkloads:
		return fmt.Sprintf("Delete and recreate %s and %s workloads", applications(n), its)
	}
	return fmt.Sprintf("Delete and recreate %s, leaving %s workloads running", applications(n), its)
}

func applications(n int) string { return format.Count(n, "Application") }

var markOf = map[Action]byte{Create: '+', Update: '~', Delete: '-', Recreate: '-'}

// nameLines lists Applications under the set or file that each is written in.
func (l *layout) nameLines(changes []*Change) (lines []format.Line) {
	for _, group := range format.GroupBy(changes, func(c *Change) [3]string { return [3]string{c.Installation, c.Set, c.File} }) {
		names := make([]string, len(group))
		for i, change := range group {
			names[i] = l.name(change)
		}
		lines = append(lines, format.NewLine(0, place(group[0].Set, group[0].File, group[0].Installation)))
		lines = append(lines, format.NameLines(markOf[group[0].Action], names)...)
	}
	return lines
}

func (l *layout) name(c *Change) string {
	name := c.Name
	if l.showsNamespaces && c.Namespace != "" {
		name = c.Namespace + "/" + name
	}
	switch {
	case c.RenamedTo != "":
		return name + " (looks like a rename to " + c.RenamedTo + ")"
	case c.RenamedFrom != "":
		return name + " (looks like a rename of " + c.RenamedFrom + ")"
	}
	return name
}

// place always starts with a word of its own, so that no line starts with the
// user's text, which a CI log might read as a command.
func place(set, file, installation string) string {
	var text string
	switch {
	case set != "" && file != "":
		text = "set " + set + " (" + file + ")"
	case set != "":
		text = "set " + set
	case file != "":
		text = "file " + file
	default:
		text = "no set"
	}
	if installation != "" {
		text += ", installation " + installation
	}
	return text
}

// fewNames returns a phrase such as "a", "a and b" or "a, b and 38 more".
func fewNames(names []string) string {
	const most = 3
	switch n := len(names); {
	case n == 1:
		return names[0]
	case n <= most:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}

// addMessages lists the errors, and folds the other messages that the change adds.
func (l *layout) addMessages(r *Report) {
	for _, group := range format.GroupBy(r.Diagnostics, isError) {
		b := format.Block{Heading: format.Count(len(group), "new message"), Folds: true}
		if group[0].Severity == diag.Error {
			b.Heading, b.Folds = format.Count(len(group), "error"), false
		}
		for _, d := range group {
			for text := range strings.SplitSeq(d.Error(), "\n") {
				b.Names = append(b.Names, format.NewLine('|', text))
			}
		}
		l.Messages = append(l.Messages, b)
		if !b.Folds {
			slices.Reverse(l.Messages)
		}
	}
	if n := r.OldMessages; n > 0 {
		l.Footer = append(l.Footer, fmt.Sprintf("The base has %s too, which 'appset validate' shows.", format.Count(n, "other message")))
	}
}
