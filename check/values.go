package check

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/api"
	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/fielddiff"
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
				first, rest, _ := strings.Cut(key, ".")
				c.atField(n, diag.DottedKey, field+below, "Helm takes %s for one key with a dot in it, and not for a path", data.Describe(key)).
					hint = "nest " + rest + " under " + first + ", or use helm.parameters"
			}
		}
	}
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

// checkUmbrellaValues finds values that are meant for a subchart, and that Helm does not hand to it.
func (c *Checker) checkUmbrellaValues(n *inventory.Node) {
	if n.Build == nil {
		return
	}
	only := onlyChart(n.Build.Sources)
	if only == nil {
		return
	}
	chart := c.charts.umbrellaOf(n.Build.Inputs)
	if len(chart.subchartOf) == 0 {
		return
	}
	const format = "only the subchart %s knows the value %s, and Helm hands it only what lies under its name"
	cure := func(key string) string { return "move it to " + fielddiff.Join(chart.subchartOf[key], key) }
	for _, in := range n.Build.Inputs {
		if in.Role != source.Values || chart.isSubchartsOwn[in.File] {
			continue
		}
		for _, key := range c.charts.keysOf(in) {
			if subchart := chart.subchartOf[key.name]; subchart != "" && !key.hasAnchor {
				at := diag.Position{File: in.File, Line: key.line, Column: key.column}
				c.inFile(n, diag.MisplacedValues, at, format, subchart, key.name).hint = cure(key.name)
			}
		}
	}
	if only.Helm == nil {
		return
	}
	values, below, _ := inlineValues(only.Helm) // Another check has the error.
	for _, key := range data.Keys(values) {
		if subchart := chart.subchartOf[key]; subchart != "" {
			c.atField(n, diag.MisplacedValues, only.Field+below, format, subchart, key).hint = cure(key)
		}
	}
	for i, parameter := range only.Helm.Parameters {
		key, _, _ := strings.Cut(strings.ReplaceAll(parameter.Name, "[", "."), ".")
		if subchart := chart.subchartOf[key]; subchart != "" {
			c.atField(n, diag.MisplacedValues, only.Field+".helm.parameters["+strconv.Itoa(i)+"].name", format, subchart, key).hint = cure(key)
		}
	}
}
