package check

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/inventory"
	"github.com/appset/appset/source"
)

// inlineValues returns the values that a source holds itself, and their field. The error says
// that they are no YAML map.
func inlineValues(helm *api.Helm) (values map[string]any, field string, err error) {
	if helm.ValuesObject != nil {
		return helm.ValuesObject, ".helm.valuesObject", nil
	}
	if helm.Values != "" {
		err = kubeyaml.Unmarshal([]byte(helm.Values), &values)
	}
	return values, ".helm.values", err
}

// dottedKey matches what --set would take for a path. A file's name is often a real key, as grafana.ini is.
var (
	dottedKey = regexp.MustCompile(`^[a-zA-Z][\w-]*(\.[a-zA-Z][\w-]*(\[\d+\])?)+$`)
	fileName  = regexp.MustCompile(`\.(cfg|cnf|conf|ini|js|json|lua|properties|py|sh|sql|toml|txt|xml|ya?ml)$`)
)

// checkInlineValues finds values that Helm cannot read, or that no template will.
func (c *Checker) checkInlineValues(n *inventory.Node) {
	for field, s := range sourcesOf(n) {
		if s.Helm == nil {
			continue
		}
		values, below, err := inlineValues(s.Helm)
		// The engine tells of a missing parameter, and of a map that is printed as Go's text.
		isReported := n.IsGenerated() && (hasMissingParameter(s.Helm.Values) || strings.Contains(s.Helm.Values, "map["))
		if err != nil && !isReported {
			c.atField(n, diag.InvalidValues, field+below, "Helm refuses these values, which are not a YAML map").
				hint = "write lines of key: value after values: |, or use valuesObject"
		}
		for _, key := range data.Keys(values) {
			if strings.Contains(key, ".") && dottedKey.MatchString(key) && !fileName.MatchString(key) && !chartHasKey(n, key) {
				c.addDottedKey(n, field+below, key)
			}
		}
	}
}

func (c *Checker) addDottedKey(n *inventory.Node, field, key string) {
	first, rest, _ := strings.Cut(key, ".")
	c.atField(n, diag.DottedKey, field, "Helm takes %s for one key with a dot in it, and not for a path", data.Describe(key)).
		hint = "nest " + rest + " under " + first + ", or use helm.parameters"
}

// checkNestedKeys finds dotted keys below the top of the inline values. Many of those are real, as
// the keys of annotations are, so it finds only one that spells a path in the chart's defaults.
func (c *Checker) checkNestedKeys(n *inventory.Node, field string, values map[string]any, chart *umbrella) {
	var walk func(at []string, value any)
	walk = func(at []string, value any) {
		object, _ := value.(map[string]any)
		for _, key := range data.Keys(object) {
			if len(at) > 0 && dottedKey.MatchString(key) && c.hasDefault(chart, slices.Concat(at, strings.Split(key, "."))) && !mentionsKey(n.Build, chart, key) {
				c.addDottedKey(n, field, key)
			}
			walk(append(slices.Clip(at), key), object[key])
		}
	}
	walk(nil, values)
}

// hasDefault reports whether a chart, or the subchart that a path starts with, has a default there.
func (c *Checker) hasDefault(chart *umbrella, steps []string) bool {
	has := func(key string, steps []string) (found bool) {
		if in, exists := chart.defaults[key]; exists {
			_, found, _ = unstructured.NestedFieldNoCopy(c.charts.defaultsIn(in), steps...)
		}
		return found
	}
	return has("", steps) || has(steps[0], steps[1:])
}

// mentionsKey reports whether a template may look up a key with dots, or a file of defaults has it.
func mentionsKey(build *source.Build, chart *umbrella, key string) bool {
	inDefaults := regexp.MustCompile(`(?m)^[^#\n]*[ {"']` + regexp.QuoteMeta(key) + `["']?:`)
	for _, in := range chart.defaults {
		if inDefaults.Match(in.Content()) {
			return true
		}
	}
	return slices.ContainsFunc(build.Inputs, func(in source.Input) bool {
		return in.Role == source.Template && bytes.Contains(in.Content(), []byte(strconv.Quote(key)))
	})
}

// chartHasKey reports whether a template looks up a key with dots, or a chart has a default for it.
func chartHasKey(n *inventory.Node, key string) bool {
	return n.Build != nil && slices.ContainsFunc(n.Build.Inputs, func(in source.Input) bool {
		if path.Base(in.File) == "values.yaml" {
			return bytes.HasPrefix(in.Content(), []byte(key+":")) || bytes.Contains(in.Content(), []byte("\n"+key+":"))
		}
		return in.Role == source.Template && bytes.Contains(in.Content(), []byte(".Values "+strconv.Quote(key)))
	})
}

// onlyChart returns the one Helm source of a build, or nil. A build's inputs do not say which
// chart they are for, so with a second chart, or a kustomization that may have one, it is nil too.
func onlyChart(sources []source.Prepared) (only *source.Prepared) {
	for i, s := range sources {
		switch {
		case s.Tool == source.Kustomize, s.Tool == source.Helm && only != nil:
			return nil
		case s.Tool == source.Helm:
			only = &sources[i]
		}
	}
	return only
}

// checkValuesAgainstChart finds values that do not lie where the chart or a subchart looks for them.
func (c *Checker) checkValuesAgainstChart(n *inventory.Node) {
	if n.Build == nil {
		return
	}
	only := onlyChart(n.Build.Sources)
	if only == nil {
		return
	}
	chart := c.charts.umbrellaOf(n.Build.Inputs)
	if len(chart.subchartOf)+len(chart.aliasOf) > 0 {
		c.checkValueFiles(n, chart)
	}
	if only.Helm == nil {
		return
	}
	checkKey := func(field, key string) {
		if message, cure := chart.misplaced(key); message != "" {
			c.atField(n, diag.MisplacedValues, only.Field+field, "%s", message).hint = cure
		}
	}
	values, below, _ := inlineValues(only.Helm) // Another check has the error.
	for _, key := range data.Keys(values) {
		checkKey(below, key)
	}
	for i, parameter := range only.Helm.Parameters {
		key, _, _ := strings.Cut(strings.ReplaceAll(parameter.Name, "[", "."), ".")
		checkKey(".helm.parameters["+strconv.Itoa(i)+"].name", key)
	}
	c.checkNestedKeys(n, only.Field+below, values, chart)
}

func (c *Checker) checkValueFiles(n *inventory.Node, chart *umbrella) {
	for _, in := range n.Build.Inputs {
		if in.Role != source.Values || chart.isSubchartsOwn[in.File] {
			continue
		}
		for _, key := range c.charts.keysOf(in) {
			if message, cure := chart.misplaced(key.name); message != "" && !key.hasAnchor {
				c.inFile(n, diag.MisplacedValues, diag.Position{File: in.File, Line: key.line, Column: key.column}, "%s", message).hint = cure
			}
		}
	}
}
