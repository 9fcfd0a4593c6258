package diff

import (
	"fmt"
	"strings"

	"github.com/appset/appset/diff/internal/format"
)

// summary counts the changes in one sentence.
func (r *Report) summary(resources shownResources) string {
	n := r.count()
	var parts, counts []string
	for _, action := range actionOrder {
		if n.actions[action] == 0 && action == Recreate {
			continue
		}
		count := fmt.Sprintf("%d to %s", n.actions[action], action)
		if with := n.workloads[action]; with > 0 {
			count += fmt.Sprintf(" (%d with %s workloads)", with, format.Plural(with, "its", "their"))
		}
		counts = append(counts, count)
	}
	if n.blocked > 0 {
		counts = append(counts, fmt.Sprintf("%d blocked", n.blocked))
	}
	switch ofResources := resources.summary(); {
	case ofResources != "" && len(r.Changes) == 0:
		parts = append(parts, "Plan: "+ofResources)
	case ofResources != "":
		counts[0] = strings.Replace(counts[0], " to ", format.Plural(n.actions[actionOrder[0]], " Application", " Applications")+" to ", 1)
		parts = append(parts, "Plan: "+strings.Join(counts, ", "), ofResources)
	case len(r.Changes)+len(r.Resources)+len(r.Unknown)+len(r.Opaque) > 0 || r.Failed() || r.ReadsCommit:
		parts = append(parts, "Plan: "+strings.Join(counts, ", "))
	default:
		parts = append(parts, "No changes")
	}
	if len(r.Unknown) > 0 {
		parts = append(parts, countUnknown(r.Unknown)+" unknown")
	}
	if len(r.Opaque) > 0 {
		parts = append(parts, countUnknown(r.Opaque)+" opaque")
	}
	if n := r.PassedOver + r.NotRendered; n > 0 {
		parts = append(parts, fmt.Sprintf("the change does not touch %s that 'appset tree' shows", format.Count(n, "gap")))
	}
	if r.Failed() {
		parts = append(parts, "there are errors")
	}
	return strings.Join(parts, "; ") + "."
}
