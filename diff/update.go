package diff

import (
	"context"
	"reflect"
	"slices"

	"github.com/appset/appset/api"
	"github.com/appset/appset/update"
)

// update fills in the fields that the head's parent will write to the existing
// Application, and returns that as it then is. What a set's controller will leave
// alone goes to the report's Ignored.
func (c *comparison) update(ctx context.Context, change *Change, before, after *entry) (*api.Application, error) {
	if reflect.DeepEqual(before.Application, after.Application) {
		return after.Application, nil
	}
	if change.Action == Recreate || !after.IsGenerated() { // Nothing of the old one is preserved.
		fields, err := update.Compare(before.Application, after.Application)
		change.setFields(before, after, after.Application, fields)
		return after.Application, err
	}
	set := after.parent.Set
	if c.rules[set] == nil {
		c.rules[set] = update.NewRules(set.ApplicationSet)
	}
	plan, err := c.rules[set].Plan(ctx, before.Application, after.Application)
	if err != nil {
		return nil, err
	}
	c.listIgnored(before, after, plan.Preserved, "The controller leaves these as they are: see preservedFields.")
	c.listIgnored(before, after, plan.Ignored, "The controller leaves these as they are: see ignoreApplicationDifferences.")
	if len(plan.Changed) > 0 {
		for _, expression := range plan.Unevaluated {
			change.note("ignoreApplicationDifferences may hold some of this back: its jq expression %q was not evaluated.", expression)
		}
	}
	for _, field := range plan.Lost {
		change.note("%s is ignored, and lost all the same: the controller replaces what holds it.", field.Path)
	}
	change.setFields(before, after, plan.Application, plan.Changed)
	if len(plan.Ignored) == 0 {
		return after.Application, nil
	}
	return plan.Application, nil
}

const (
	leavesOldCluster   = "What was deployed to the old cluster is left running there."
	leavesOldNamespace = "What was deployed to the old namespace is pruned there."
)

func (c *Change) setFields(before, after *entry, result *api.Application, fields []update.Field) {
	if before.Namespace != after.Namespace {
		c.Fields = append(c.Fields, Field{"metadata.namespace", orNil(before.Namespace), orNil(after.Namespace)})
		c.note("One side names no namespace. If it was applied to another one than the other side names, this is a deletion and a creation.")
	}
	c.Fields = append(c.Fields, applicationFields(before, after, fields)...)
	old, now := destinationOf(before.Application, before.Installation), destinationOf(result, after.Installation)
	c.DestinationChanged = old != now && !reflect.DeepEqual(before.Application.Spec.Destination, result.Spec.Destination)
	switch {
	case !c.DestinationChanged || c.Action != Update || c.BlockedBy != "":
	case old[0] != now[0]:
		c.note(leavesOldCluster)
	default:
		c.note(leavesOldNamespace)
	}
	gainsFinalizer := !slices.ContainsFunc(before.Application.Finalizers, isCascading) && slices.ContainsFunc(result.Finalizers, isCascading)
	if c.Action == Update && c.BlockedBy == "" && gainsFinalizer {
		c.note("With this finalizer, a later deletion will take the workloads with it.")
	}
}

func orNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// listIgnored records differences that were wanted and are not written.
func (c *comparison) listIgnored(before, after *entry, fields []update.Field, reason string) {
	if len(fields) > 0 {
		change := newChange(Update, after)
		change.Notes, change.Fields = []string{reason}, applicationFields(before, after, fields)
		c.report.Ignored = append(c.report.Ignored, change)
	}
}
