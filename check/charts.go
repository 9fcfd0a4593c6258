package check

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/internal/fielddiff"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/source"
)

// charts remembers what has been read of charts, since many Applications share one.
type charts struct {
	umbrellas map[fileID]*umbrella // by the Chart.yaml
	keys      map[fileID][]valueKey
	actions   map[fileID][]action
	defaults  map[fileID]map[string]any
}

func newCharts() charts {
	return charts{map[fileID]*umbrella{}, map[fileID][]valueKey{}, map[fileID][]action{}, map[fileID]map[string]any{}}
}

// A fileID tells apart the revisions of a file. Each is read into memory once, so the
// address of its first byte identifies it, and nothing has to be hashed.
type fileID struct {
	name  string
	start *byte
}

func idOf(in source.Input) fileID {
	if len(in.Content()) == 0 {
		return fileID{name: in.File}
	}
	return fileID{in.File, &in.Content()[0]}
}

// A valueKey is a key at the top of a value file.
type valueKey struct {
	name         string
	line, column int
	// hasAnchor is true if the rest of the file may use its value.
	hasAnchor bool
}

func (c *charts) keysOf(in source.Input) []valueKey {
	keys, isKnown := c.keys[idOf(in)]
	if isKnown {
		return keys
	}
	var document yaml.Node
	if yaml.Unmarshal(in.Content(), &document) == nil && len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
		for entry := range slices.Chunk(document.Content[0].Content, 2) {
			keys = append(keys, valueKey{entry[0].Value, entry[0].Line, entry[0].Column, hasAnchor(entry[1])})
		}
	}
	c.keys[idOf(in)] = keys
	return keys
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func (c *charts) defaultsIn(in source.Input) map[string]any {
	values, isKnown := c.defaults[idOf(in)]
	if !isKnown {
		_ = kubeyaml.Unmarshal([]byte(outline.Text(in.Content())), &values) // Helm reports a file that is malformed.
		c.defaults[idOf(in)] = values
	}
	return values
}

// An umbrella is a chart with subcharts. It records the values that only a subchart knows,
// since those have no effect at the top of the umbrella's values.
type umbrella struct {
	// subchartOf has, for each such key at the top of the values, the key that it belongs under.
	subchartOf map[string]string
	// isSubchartsOwn has the files of the subcharts' defaults.
	isSubchartsOwn map[string]bool
	// aliasOf has the alias of each dependency whose own name means nothing in the values.
	aliasOf map[string]string
	// defaults has each file of defaults by the key that it lies under, which is "" for the chart's own.
	defaults map[string]source.Input
}

type chartFile struct {
	Name, Type   string
	Dependencies []struct{ Name, Alias, Condition string }
}

func parseChartFile(in source.Input) (chart chartFile) {
	_ = kubeyaml.Unmarshal([]byte(outline.Text(in.Content())), &chart) // Helm reports one that is malformed.
	return chart
}

// umbrellaOf reads the chart among the inputs of a build that has only one.
func (c *charts) umbrellaOf(inputs []source.Input) *umbrella {
	first := slices.IndexFunc(inputs, func(in source.Input) bool { return in.Role == source.Settings && path.Base(in.File) == "Chart.yaml" })
	if first < 0 {
		return &umbrella{}
	}
	id := idOf(inputs[first])
	if c.umbrellas[id] == nil {
		c.umbrellas[id] = c.readUmbrella(inputs[first], inputs)
	}
	return c.umbrellas[id]
}

func (c *charts) readUmbrella(top source.Input, inputs []source.Input) *umbrella {
	u := &umbrella{subchartOf: map[string]string{}, isSubchartsOwn: map[string]bool{}, aliasOf: map[string]string{}, defaults: map[string]source.Input{}}
	// These keys are Helm's own, or say which subcharts are wanted.
	isTaken := map[string]bool{"global": true, "tags": true}
	nameOf := map[string]string{}
	dependencies := parseChartFile(top).Dependencies
	for _, d := range dependencies {
		nameOf[d.Name] = cmp.Or(d.Alias, d.Name)
		isTaken[nameOf[d.Name]] = true
		for condition := range strings.SplitSeq(d.Condition, ",") {
			key, _, _ := strings.Cut(strings.TrimSpace(condition), ".")
			isTaken[key] = true
		}
	}
	subcharts := map[string]string{} // the key of each, by its file of defaults
	missing := len(nameOf)
	for _, in := range inputs {
		if path.Base(in.File) != "Chart.yaml" || in.File == top.File {
			continue
		}
		defaults, chart := path.Join(path.Dir(in.File), "values.yaml"), parseChartFile(in)
		u.isSubchartsOwn[defaults] = true
		if name := nameOf[chart.Name]; name != "" {
			missing--
			subcharts[defaults] = name
		} else if path.Dir(path.Dir(in.File)) == path.Join(path.Dir(top.File), "charts") {
			subcharts[defaults] = chart.Name
			isTaken[chart.Name] = true
		}
	}
	for _, in := range inputs {
		if key := subcharts[in.File]; key != "" || in.File == path.Join(path.Dir(top.File), "values.yaml") {
			u.defaults[key] = in
		}
	}
	if len(subcharts)+len(dependencies) == 0 {
		return u
	}
	read, readsAll := keysRead(path.Dir(top.File), inputs, missing > 0)
	for _, in := range inputs {
		if subchart := subcharts[in.File]; subchart != "" && !readsAll {
			for _, key := range c.keysOf(in) {
				if !isTaken[key.name] && !read[key.name] {
					u.subchartOf[key.name] = cmp.Or(u.subchartOf[key.name], subchart)
				}
			}
		}
	}
	for _, d := range dependencies {
		if !isTaken[d.Name] && !read[d.Name] && !readsAll { // With no alias, its name is taken.
			u.aliasOf[d.Name] = d.Alias
		}
	}
	return u
}

// misplaced says why a key at the top of the values has no effect, and what to do. It returns "" for any other key.
func (u *umbrella) misplaced(key string) (message, cure string) {
	if subchart := u.subchartOf[key]; subchart != "" {
		return fmt.Sprintf("only the subchart %s knows the value %s, and Helm hands it only what lies under its name", subchart, key),
			"move it to " + fielddiff.Join(subchart, key)
	}
	if alias := u.aliasOf[key]; alias != "" {
		return fmt.Sprintf("the subchart %s has the alias %s, and Helm hands it only what lies under that", key, alias), "move these values to " + alias
	}
	return "", ""
}

var (
	valuesKey   = regexp.MustCompile(`\.Values\b(?:\.(\w+)|\s+"([^"]+)")?`)
	callsOthers = regexp.MustCompile(`\b(include|template|tpl)\s`)
)

// keysRead returns the keys at the top of the values that a chart's own templates may read, or
// that they may read any. A named template of a subchart reads the values of its caller, and a
// template in the values may read others of them.
func keysRead(dir string, inputs []source.Input, lacksSubcharts bool) (keys map[string]bool, readsAll bool) {
	isOwn := func(in source.Input) bool { return strings.HasPrefix(in.File, path.Join(dir, "templates")+"/") }
	calls := slices.ContainsFunc(inputs, func(in source.Input) bool { return isOwn(in) && callsOthers.Match(in.Content()) })
	keys, readsAll = map[string]bool{}, calls && lacksSubcharts
	for _, in := range inputs {
		if isOwn(in) || calls && (in.Role == source.Values || bytes.Contains(in.Content(), []byte("define "))) {
			for _, match := range valuesKey.FindAllSubmatch(in.Content(), -1) {
				key := string(match[1]) + string(match[2])
				keys[key] = true
				readsAll = readsAll || key == "" // A bare .Values hands on all of them.
			}
		}
	}
	return keys, readsAll
}
