package source

import (
	"bytes"
	"regexp"
	"slices"
)

// AsksForAPIs reports whether an input is a template that asks which APIs the cluster has.
func (in Input) AsksForAPIs() bool {
	return in.Role == Template && bytes.Contains(in.Content(), []byte("Capabilities.APIVersions"))
}

// AsksForAPIs reports whether one of the inputs does.
func (b *Build) AsksForAPIs() bool { return slices.ContainsFunc(b.Inputs, Input.AsksForAPIs) }

// apiVersion matches a group and a version, and any kind after them.
var apiVersion = regexp.MustCompile(`([a-z][a-z0-9.-]*/v\d\w*)(/[A-Z]\w*)?`)

// NamedAPIs returns the API versions that a chart's templates and values name, with repeats.
// A helper may ask for what its caller names, so any of them may be asked for.
func (b *Build) NamedAPIs() (versions []string) {
	for _, in := range b.Inputs {
		if in.Role != Template && in.Role != Values {
			continue
		}
		named, _ := b.cache.apis.Get(in.file.Sum, func() (named []string, _ error) {
			for _, match := range apiVersion.FindAllSubmatch(in.Content(), -1) {
				named = append(named, string(match[0]), string(match[1]))
			}
			slices.Sort(named)
			return slices.Compact(named), nil
		})
		versions = append(versions, named...)
	}
	return versions
}
