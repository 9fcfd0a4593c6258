package inventory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/appset/appset"
	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
	"github.com/appset/appset/internal/yamlread"
	"github.com/appset/appset/source"
)

// A document is a file, or one resource that a tool has built.
type document struct {
	Place
	content []byte
	// namespace is that of the sets and Applications that name none.
	namespace string
	// isNamed is true for a file that must parse, whatever it seems to hold.
	isNamed bool
}

// A manifestReader turns one document into children of a node.
type manifestReader struct {
	*builder
	document
	parent       *Node
	installation *Installation
	text         string
	// resources lists those of every kind. A file whose sets all render does not need
	// it, so it is made on demand.
	resources func() []outline.Resource
}

// readManifest adds the sets and Applications of a document to a node, and a gap for
// each that cannot be read.
func (b *builder) readManifest(parent *Node, in *Installation, doc document) {
	m := &manifestReader{builder: b, document: doc, parent: parent, installation: in, text: outline.Text(doc.content)}
	m.resources = sync.OnceValue(func() []outline.Resource { return outline.Of(m.text) })
	_, parsedBytes := yamlread.Cost(m.text)
	if err := b.keep(parsedBytes/4, in); err != nil { // Most of what parsing costs is given back.
		m.add(KindUnreadable, outline.Resource{}).fail(err, "")
		return
	}
	sets, isWhole := 0, true
	if doc.isNamed || outline.MayHoldSet(doc.content) {
		sets, isWhole = m.readSets()
	}
	if isWhole && doc.position == nil && outline.MayHideSet(m.text, sets) {
		m.noteLookalikes()
	}
	if m.holdsOthers() {
		m.readOthers(isWhole)
	}
}

// keep counts bytes that stay in memory.
func (b *builder) keep(bytes int64, in *Installation) error {
	limit := config.Limits(in.Limits).OrDefault().RunBytes
	if b.keptBytes.Add(bytes) > limit {
		b.keptBytes.Add(-bytes)
		return repofs.LimitError("", "the manifests and inputs together exceed the limit of %d bytes (Limits.RunBytes)", limit)
	}
	return nil
}

// add adds a child for a resource of the document.
func (m *manifestReader) add(kind Kind, r outline.Resource) *Node {
	n := &Node{Kind: kind, Name: r.Name, Installation: m.installation, Place: m.placeOf(func() outline.Resource { return r })}
	if r.Name != "" {
		n.Namespace = cmp.Or(r.Namespace, m.namespace)
	}
	return m.parent.adopt(n)
}

func (m *manifestReader) placeOf(resource func() outline.Resource) Place {
	place := m.Place
	if place.position == nil {
		place.position = func(path ...string) diag.Position { return resource().Position(m.File, path...) }
	}
	return place
}

// readSets returns how many sets it could parse, and whether those are all.
func (m *manifestReader) readSets() (count int, isWhole bool) {
	var messages []*diag.Diagnostic
	listen := func(d *diag.Diagnostic) { messages = append(messages, d) }
	sets, err := appset.ParseAll(m.File, m.content, append(m.installation.runOptions(), m.listeners(listen)...)...)
	if len(sets) == 0 && (hasCode(err, diag.NoApplicationSet) || !m.isNamed && !outline.DeclaresSet(m.text)) {
		return 0, true // It is not meant to hold a set, however broken it is.
	}
	if m.position != nil { // The lines are those of no file.
		for _, d := range append(diag.All(err), messages...) {
			d.Position = diag.Position{File: m.File}
			(&Set{Place: m.Place}).Locate(d)
		}
	}
	m.parent.Diagnostics = append(m.parent.Diagnostics, messages...)
	// Parsing leaves out the sets that have errors, so they are matched by name and in order.
	written, seen := sync.OnceValue(m.setsByName), map[string]int{}
	for _, parsed := range sets {
		name, earlier := parsed.Name, seen[parsed.Name]
		seen[name]++
		m.addSet(parsed, func() outline.Resource {
			if namesakes := written()[name]; earlier < len(namesakes) {
				return namesakes[earlier]
			}
			return outline.Resource{}
		})
	}
	if err != nil {
		m.addUnread(sets, err)
	}
	return len(sets), err == nil
}

func hasCode(err error, code diag.Code) bool {
	return slices.ContainsFunc(diag.All(err), func(d *diag.Diagnostic) bool { return d.Code == code })
}

func (m *manifestReader) setsByName() map[string][]outline.Resource {
	sets := map[string][]outline.Resource{}
	for _, r := range m.resources() {
		if r.Kind == api.ApplicationSetKind {
			sets[r.Name] = append(sets[r.Name], r)
		}
	}
	return sets
}

func (m *manifestReader) addSet(parsed *api.ApplicationSet, written func() outline.Resource) {
	if m.position != nil {
		parsed, _ = throughJSON[api.ApplicationSet](parsed) // It was decoded from such data.
		parsed.Origin = &api.Origin{File: m.File}
	}
	n := m.add(KindSet, outline.Resource{Name: parsed.Name, Namespace: parsed.Namespace})
	n.Place, n.Namespace = m.placeOf(written), cmp.Or(parsed.Namespace, m.namespace)
	n.Set = &Set{ApplicationSet: parsed, Place: n.Place, WrittenNamespace: parsed.Namespace, written: written, document: m}
	parsed.Namespace = n.Namespace
	m.equip(n)
}

// addUnread adds a gap for each set of the document that parsing did not give.
func (m *manifestReader) addUnread(read []*api.ApplicationSet, err error) {
	isRead := map[string]bool{}
	for _, set := range read {
		isRead[set.Name] = true
	}
	var unread []*Node
	if !hasCode(err, diag.Limit) {
		for _, r := range m.resources() {
			if r.Kind == api.ApplicationSetKind && !isRead[r.Name] || r.Node == nil && r.Kind == "" || outline.Lookalike(r) != "" {
				unread = append(unread, m.add(KindSet, r))
			}
		}
	}
	if len(unread) == 0 {
		unread = append(unread, m.add(KindUnreadable, outline.Resource{}))
	}
	for _, n := range unread {
		if !n.skip(func() string { return digestOf(m.content) }) {
			n.fail(err, digestOf(m.content)).HoldsSets = true
		}
	}
}

// noteLookalikes adds a gap for each document that is plainly meant as a set and is none.
func (m *manifestReader) noteLookalikes() {
	if !outline.MayHoldSet(m.content) {
		return
	}
	for _, r := range m.resources() {
		reason := outline.Lookalike(r)
		// A set in the values of an Application is found by rendering that.
		if reason == "" || r.Is(api.ApplicationKind) && outline.IsHolder(r) {
			continue
		}
		if outline.IsHolder(r) {
			r.Name = ""
		}
		n := m.add(KindSet, r)
		gap := newGap(PassedOver, n.Position(), "this looks like an ApplicationSet and is passed over: "+reason, "mend it, or exclude the file", digestOf(m.content))
		gap.HoldsSets = true
		n.passOver(gap)
	}
}

func (m *manifestReader) holdsOthers() bool {
	return outline.NamesApplicationKind(m.content) || slices.ContainsFunc([]string{"AppProject", "argocd-cm", generator.SecretTypeLabel}, func(word string) bool {
		return strings.Contains(m.text, word)
	})
}

// readOthers reads the plain Applications, and the objects that configure Argo CD.
func (m *manifestReader) readOthers(hasNoGap bool) {
	for _, r := range m.resources() {
		isApplication := r.Kind == api.ApplicationKind && outline.Lookalike(r) == "" || r.Is(api.ApplicationKind) && outline.IsHolder(r)
		switch {
		case isApplication && (r.Is(api.ApplicationKind) || r.Node != nil && outline.At(r.Node, "spec", "destination") != nil):
			m.addApplication(r)
		case r.IsMisspeltApplication() && outline.Lookalike(r) == "":
			m.addApplication(r)
		case r.Node == nil && r.Kind != api.ApplicationSetKind && hasNoGap && outline.MayHoldApplication([]byte(r.Text)):
			m.addApplication(r)
		case r.Node != nil && (r.Is("AppProject") || r.Kind == "ConfigMap" && r.Name == "argocd-cm" || r.Kind == "Secret"):
			if fields, err := m.decode(r); err == nil {
				m.parent.objects = append(m.parent.objects, &Object{
					Kind: r.Kind, Name: r.Name, Fields: fields, Place: m.placeOf(func() outline.Resource { return r }),
					IsDeployed: m.parent.Build != nil, installation: m.installation,
				})
			}
		}
	}
}

func (m *manifestReader) decode(r outline.Resource) (map[string]any, error) {
	value, err := (&yamlread.Reader{Limits: config.Limits(m.installation.Limits).OrDefault()}).Value(r.Node)
	if err != nil {
		return nil, err
	}
	fields, _ := value.(map[string]any)
	return fields, nil
}

// addApplication gives one that is not whole a gap and no error, since patches and
// templates look the same.
func (m *manifestReader) addApplication(r outline.Resource) {
	n := m.add(KindApplication, r)
	app, err := m.decodeApplication(r)
	if err != nil {
		written, _ := json.Marshal(app)
		n.Gap = newGap(PassedOver, n.Position(), err.Error(), "mend it, or exclude the file", digestOf(written, r.Text))
		if r.Node == nil {
			n.Gap.Reason = source.Broken
		}
		return
	}
	n.Application, app.Namespace = app, n.Namespace
}

// decodeApplication returns as much as it could read, also with an error.
func (m *manifestReader) decodeApplication(r outline.Resource) (*api.Application, error) {
	if r.Node == nil {
		return nil, errors.New("it is not valid YAML; look for a tab, or for an invisible character such as a no-break space")
	}
	fields, err := m.decode(r)
	if err != nil {
		return nil, err
	}
	app, err := throughJSON[api.Application](fields)
	switch {
	case err != nil:
		return nil, err
	case r.Kind != api.ApplicationKind:
		return app, fmt.Errorf("its kind is %q, and not %s", r.Kind, api.ApplicationKind)
	case !r.Is(api.ApplicationKind):
		return app, fmt.Errorf("the Application's apiVersion is %q, and not %s", r.APIVersion, api.APIVersion)
	case r.Name == "" || outline.At(r.Node, "spec", "project") == nil || outline.At(r.Node, "spec", "destination") == nil:
		return app, errors.New("the Application lacks a name, a project or a destination")
	}
	return app, nil
}

// throughJSON returns the T that has the same JSON as value.
func throughJSON[T any](value any) (*T, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	result := new(T)
	return result, json.Unmarshal(text, result)
}
