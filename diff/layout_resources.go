package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diff/internal/format"
)

// shownResources are a report's resources as text and Markdown list them.
type shownResources struct{ going, staying, updated, created []*Resource }

// shownResources leaves out the Applications that are listed as such, and the fields of
// a set whose Applications show them. A new hash counts as an update.
func (r *Report) shownResources() (s shownResources) {
	isListed := map[[2]string]bool{}
	for _, c := range r.Changes {
		isListed[[2]string{api.ApplicationKind, c.Name}], isListed[[2]string{api.ApplicationSetKind, c.Set}] = true, true
	}
	for _, resource := range pointers(r.Resources) {
		switch isShown := isParentKind(resource.Group, resource.Kind) && isListed[[2]string{resource.Kind, resource.Name}]; {
		case resource.ReplacedBy != "" || isShown && resource.Fate != Stays:
		case resource.Fate.goes():
			s.going = append(s.going, resource)
		case resource.Fate == Stays:
			s.staying = append(s.staying, resource)
		case resource.Action == Update || resource.Replaces != "":
			s.updated = append(s.updated, resource)
		default:
			s.created = append(s.created, resource)
		}
	}
	return s
}

// summary is empty if there are none.
func (s shownResources) summary() string {
	if len(s.going)+len(s.staying)+len(s.updated)+len(s.created) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s to delete, %d to update, %d to create", format.Count(len(s.going), "resource"), len(s.updated), len(s.created))
	if len(s.staying) > 0 {
		text += fmt.Sprintf(", %d left in the cluster", len(s.staying))
	}
	return text
}

// An owner is the Application of some resources.
type owner struct{ installation, set, file, name string }

func ownerOf(r *Resource) owner { return owner{r.Installation, r.Set, r.File, r.Application} }

// alikeApplications groups the resources by Application, and those groups by what they list.
func alikeApplications(resources []*Resource) [][][]*Resource {
	return format.GroupBy(format.GroupBy(resources, ownerOf), func(own []*Resource) string {
		key := fmt.Sprintf("%q %q %q", own[0].Installation, own[0].Set, own[0].File)
		for _, r := range own {
			key += fmt.Sprintf(" %q %q %q", r.Kind, r.Name, r.Reason)
		}
		return key
	})
}

// ownersLine returns a line such as "cart and till (set shop, appsets/shop.yaml)".
func ownersLine(alike [][]*Resource) format.Line {
	var names, where []string
	for _, own := range alike {
		names = append(names, own[0].Application)
	}
	first := alike[0][0]
	for _, part := range [][2]string{{"set ", first.Set}, {"", first.File}, {"installation ", first.Installation}} {
		if part[1] != "" {
			where = append(where, part[0]+part[1])
		}
	}
	// A CI log might read other text at the start of a line as a command.
	if strings.IndexFunc(names[0], func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) != 0 {
		names[0] = strconv.Quote(names[0])
	}
	return format.NewLine(0, fewNames(names)+" ("+strings.Join(where, ", ")+")")
}

// labels names the resources that some Applications all list, with their namespaces if those agree.
func labels(alike [][]*Resource) []string {
	all := make([]string, len(alike[0]))
	for i, r := range alike[0] {
		id := r.id()
		if slices.ContainsFunc(alike, func(own []*Resource) bool { return own[i].Namespace != r.Namespace }) {
			id.Namespace = ""
		}
		all[i] = id.String()
	}
	return all
}

func (l *layout) addRemovals(heading string, resources []*Resource, deletes bool) {
	heading = fmt.Sprintf(heading, format.Count(len(resources), "resource"))
	mark := byte('|')
	if deletes {
		mark = '-'
	}
	for _, alike := range alikeApplications(resources) {
		b, names := format.Block{Heading: heading, Names: []format.Line{ownersLine(alike)}, Deletes: deletes, Folds: !deletes}, labels(alike)
		const widest = 60
		width := min(len(slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) })), widest)
		for i, r := range alike[0] {
			b.Names = append(b.Names, format.NewLine(mark, fmt.Sprintf("%-*s    %s", width, names[i], r.Reason)))
		}
		l.Blocks, heading = append(l.Blocks, b), ""
	}
}

func (l *layout) addCreations(resources []*Resource) {
	heading := "Create " + format.Count(len(resources), "resource")
	for _, alike := range alikeApplications(resources) {
		b := format.Block{Heading: heading, Names: []format.Line{ownersLine(alike)}, Folds: true}
		for _, name := range labels(alike) {
			b.Names = append(b.Names, format.NewLine('+', name))
		}
		l.Blocks, heading = append(l.Blocks, b), ""
	}
}

// addUpdates shows each edit once, under the resources that have it.
func (l *layout) addUpdates(resources []*Resource) {
	items := make([]format.Item, len(resources))
	for i, r := range resources {
		items[i] = format.Item{Name: r.Kind + " " + r.Name + " in " + r.Application, Fields: shownFields(r.Fields, false)}
		if r.Replaces != "" {
			items[i].Notes = []string{"Its name gets a new hash."}
		}
	}
	heading := "Update " + format.Count(len(resources), "resource")
	for _, shared := range format.Share(items) {
		b := format.Block{Heading: heading, Details: shared.Lines, Folds: true}
		namesakes := format.GroupBy(at(resources, shared.Items), func(r *Resource) string { return r.Kind + " " + r.Name })
		const most = 25
		for _, group := range namesakes[:min(len(namesakes), most)] {
			var owners []string
			for _, own := range format.GroupBy(group, ownerOf) {
				owners = append(owners, strings.TrimPrefix(own[0].Installation+"/"+own[0].Application, "/"))
			}
			b.Names = append(b.Names, format.NewLine('~', group[0].Kind+" "+group[0].Name+", in "+fewNames(owners)))
		}
		if len(namesakes) > most {
			b.Names = append(b.Names, format.NewLine('~', fmt.Sprintf("and %d more", len(namesakes)-most)))
		}
		l.Blocks, heading = append(l.Blocks, b), ""
	}
}
