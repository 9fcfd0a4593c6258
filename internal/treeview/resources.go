package treeview

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/console"
	"github.com/appset/appset/internal/encode"
	"github.com/appset/appset/inventory"
)

// WriteResources writes the resources of some Applications as "yaml", "json" or "name".
// Only JSON has a place for the nodes whose resources are unknown.
func WriteResources(out *bufio.Writer, format string, applications, unknown []*inventory.Node) error {
	if format == "json" {
		return encode.JSON(out, map[string]any{"applications": applicationsAsJSON(applications), "unknown": gapsAsJSON(unknown)})
	}
	for _, n := range applications {
		if n.Result == nil {
			continue
		}
		for _, r := range n.Result.Resources {
			if format == "name" {
				kind := strings.TrimSuffix(strings.ToLower(r.GetKind())+"."+r.ID().Group, ".")
				fmt.Fprintln(out, console.Line(kind+"/"+cmp.Or(r.GetName(), r.GetGenerateName())))
				continue
			}
			fmt.Fprintf(out, "%s# Application: %s\n", encode.Separator, console.Line(strings.TrimPrefix(n.Installation.Name+"/"+n.Name, "/")))
			if err := encode.YAML(out, r.Object); err != nil {
				return err
			}
		}
	}
	return nil
}

func applicationsAsJSON(applications []*inventory.Node) []any {
	all := []any{}
	for _, n := range applications {
		if n.Result == nil {
			continue
		}
		resources := make([]any, len(n.Result.Resources))
		for i, r := range n.Result.Resources {
			resources[i] = r.Object
		}
		all = append(all, withInstallation(n, map[string]any{"name": n.Name, "namespace": n.Namespace, "resources": resources}))
	}
	return all
}

func gapsAsJSON(unknown []*inventory.Node) []any {
	all := []any{}
	for _, n := range unknown {
		item := map[string]any{"application": n.Name, "reason": gitrepo.Redact(n.Gap.Message), "class": string(n.Gap.Reason), "cure": gitrepo.Redact(n.Gap.Cure), "file": n.File}
		if n.Kind == inventory.KindSet {
			item["application"], item["set"] = "", n.Name
		}
		all = append(all, withInstallation(n, item))
	}
	return all
}

func withInstallation(n *inventory.Node, item map[string]any) map[string]any {
	if n.Installation.Name != "" {
		item["installation"] = n.Installation.Name
	}
	return item
}
