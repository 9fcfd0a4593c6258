package diff

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/config"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// listUnread looks at the files that change and that nothing reads. A manifest among them is
// unknown if a gap hides Applications, which may read it. Otherwise it is not deployed, which is
// worth saying of an empty plan. Where there is no Application at all, those are written
// elsewhere or in another language, and may do anything with any file.
func (c *comparison) listUnread(ctx context.Context, clone gitrepo.Clone, base, head *revision) error {
	r := &c.report
	isPlanEmpty := len(r.Changes)+len(r.Resources)+len(r.Unknown)+len(r.Opaque)+len(r.Ignored) == 0
	if !isPlanEmpty && len(c.hidingApplications) == 0 {
		return nil
	}
	names, err := clone.MayDiffer(ctx, r.Compared.Base, r.Compared.Head)
	if err != nil {
		return err
	}
	isRead, hasNone := c.filesRead(), isEmpty(base, head)
	names = slices.DeleteFunc(names, func(name string) bool {
		isOfNoConcern := notForClusters.MatchString(name) || !hasNone && !outline.IsManifestName(name) && !toolFile.MatchString(path.Base(name))
		return isRead[name] || isOfNoConcern || head.project.HoldsClusters(filepath.Join(clone.Dir, name))
	})
	edited, manifests, err := compareFiles(ctx, clone, r.Compared, names)
	if err != nil {
		return err
	}
	switch {
	case hasNone && len(edited) > 0:
		for _, file := range edited {
			r.Unknown = append(r.Unknown, Unknown{
				File: file, Side: "both", Reason: "neither side has an ApplicationSet or an Application, so it is not known what deploys this",
				Cure: "commit the manifest of the Application that deploys this repository",
			})
		}
	case hasNone:
		r.Notes = append(r.Notes, "No ApplicationSet or Application was found on either side.")
	case len(manifests) == 0:
	case len(c.hidingApplications) > 0:
		for _, e := range c.hidingApplications {
			c.countUntouched(e, -1)
			c.addUnknown(e, Unknown{
				Side: "both", Cure: gitrepo.Redact(e.Gap.Cure),
				Reason: gitrepo.Redact(e.Gap.Message) + "; what it hides may deploy " + fewNames(manifests) + ", which the change edits",
			})
		}
	default:
		r.Notes = append(r.Notes, "The change edits "+fewNames(manifests)+", which no Application that was found reads.")
	}
	return nil
}

// filesRead has the paths of the roots and the inputs of both sides.
func (c *comparison) filesRead() map[string]bool {
	isRead := map[string]bool{}
	for _, e := range slices.Concat(c.base, c.head) {
		isRead[e.file] = true
		if e.Build != nil {
			for _, input := range e.Build.Inputs {
				isRead[input.Path] = true
			}
		}
	}
	return isRead
}

// notForClusters matches prose and pictures, and the settings of Git hosts, of appset and of other tools.
var notForClusters = regexp.MustCompile(`(?i)\.(md|txt|rst|adoc|png|jpe?g|gif|svg)$|(^|/)(README|LICENSE|CODEOWNERS)$|^\.[^/]*$|^\.(git\w+|appset)/`)

// compareFiles returns those of some files that differ, and those of them that are plainly meant for a cluster.
func compareFiles(ctx context.Context, clone gitrepo.Clone, commits Compared, names []string) (edited, manifests []string, _ error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	baseFiles, err := clone.Open(ctx, commits.Base)
	if err != nil {
		return nil, nil, err
	}
	headFiles, err := clone.Open(ctx, commits.Head)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		before, after := textOf(baseFiles, name), textOf(headFiles, name)
		if before == after {
			continue
		}
		edited = append(edited, name)
		if toolFile.MatchString(path.Base(name)) || isManifest(before) || isManifest(after) {
			manifests = append(manifests, name)
		}
	}
	return edited, manifests, nil
}

// textOf returns "" for a file that cannot be read. A work tree may have other line ends than its commit.
func textOf(files fs.FS, name string) string {
	content, _ := repofs.New(files, path.Clean, config.Limits{}).ReadOnce(name)
	return strings.ReplaceAll(outline.Text(content), "\r\n", "\n")
}

var (
	toolFile = regexp.MustCompile(`^(values|kustomization\.|Chart\.)|sonnet$`)
	kindKey  = regexp.MustCompile(`\bkind"?:`)
)

func isManifest(text string) bool {
	return strings.Contains(text, "apiVersion") && kindKey.MatchString(text)
}
