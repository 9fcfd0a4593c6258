package diff

import (
	"context"
	"errors"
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

// listUnread looks at the files that change and that nothing reads. They are unknown if a gap
// hides Applications that may read them. Otherwise a manifest among them is not deployed, which is
// worth saying of an empty plan. Where there is no Application at all, those are written
// elsewhere or in another language, and may do anything with any file.
func (c *comparison) listUnread(ctx context.Context, clone gitrepo.Clone, base, head *revision) error {
	r := &c.report
	isPlanEmpty := len(r.Changes)+len(r.Resources)+len(r.Unknown)+len(r.Opaque)+len(r.Ignored) == 0
	isHiding := len(c.hidingApplications) > 0
	if !isPlanEmpty && !isHiding {
		return nil
	}
	names, err := clone.MayDiffer(ctx, r.Compared.Base, r.Compared.Head)
	if err != nil {
		return err
	}
	isRead, hasNone := c.filesRead(), isEmpty(base, head)
	names = slices.DeleteFunc(names, func(name string) bool {
		isOfNoConcern := notForClusters.MatchString(name) || !hasNone && !isHiding && !outline.IsManifestName(name) && !toolFile.MatchString(path.Base(name))
		return isRead[name] || isOfNoConcern || head.project.HoldsClusters(filepath.Join(clone.Dir, name))
	})
	edited, err := compareFiles(ctx, clone, r.Compared, names)
	if err != nil {
		return err
	}
	var manifests []string
	onlyCreates := true
	for _, file := range edited {
		if file.isManifest || isHiding && file.mayBeInput {
			manifests, onlyCreates = append(manifests, file.name), onlyCreates && file.onlyAdds
		}
	}
	switch {
	case hasNone && len(edited) > 0:
		for _, file := range edited {
			r.Unknown = append(r.Unknown, Unknown{
				File: file.name, Side: "both", Reason: "neither side has an ApplicationSet or an Application, so it is not known what deploys this",
				Cure: "commit the manifest of the Application that deploys this repository",
			})
		}
	case hasNone:
		r.Notes = append(r.Notes, "No ApplicationSet or Application was found on either side.")
	case len(manifests) == 0:
	case isHiding:
		for _, e := range c.hidingApplications {
			c.countUntouched(e, -1)
			c.addUnknown(e, Unknown{
				Side: "both", Cure: gitrepo.Redact(e.Gap.Cure), OnlyCreates: onlyCreates,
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

// An editedFile differs between the sides.
type editedFile struct {
	name       string
	isManifest bool // It is plainly meant for a cluster.
	mayBeInput bool // It is YAML, and so may hold values, or it lies below a chart or a kustomization.
	onlyAdds   bool // It is a new manifest, or lies in a new folder.
}

// compareFiles returns those of some files that differ.
func compareFiles(ctx context.Context, clone gitrepo.Clone, commits Compared, names []string) (edited []editedFile, _ error) {
	if len(names) == 0 {
		return nil, nil
	}
	baseFiles, err := clone.Open(ctx, commits.Base)
	if err != nil {
		return nil, err
	}
	headFiles, err := clone.Open(ctx, commits.Head)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		before, after := textOf(baseFiles, name), textOf(headFiles, name)
		if before == after {
			continue
		}
		isTools, ext := toolFile.MatchString(path.Base(name)), path.Ext(name)
		edited = append(edited, editedFile{
			name: name, isManifest: isTools || isManifest(before) || isManifest(after),
			mayBeInput: ext == ".yaml" || ext == ".yml" || isBelowBuild(baseFiles, name),
			onlyAdds:   !exists(baseFiles, path.Dir(name)) || !exists(baseFiles, name) && !isTools && isManifest(after),
		})
	}
	return edited, nil
}

// isBelowBuild reports whether a file lies in the folder of a chart or a kustomization, or further down.
func isBelowBuild(files fs.FS, name string) bool {
	for name != "." {
		name = path.Dir(name)
		has := func(file string) bool { return exists(files, path.Join(name, file)) }
		if has("Chart.yaml") || slices.ContainsFunc(outline.KustomizationNames, has) {
			return true
		}
	}
	return false
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return !errors.Is(err, fs.ErrNotExist)
}

// textOf returns "" for a file that cannot be read. A work tree may have other line ends than its commit.
func textOf(files fs.FS, name string) string {
	content, _ := repofs.New(files, path.Clean, config.Limits{}).ReadOnce(name)
	return strings.ReplaceAll(outline.Text(content), "\r\n", "\n")
}

var (
	toolFile = regexp.MustCompile(`^(values|kustomization\.|Kustomization$|Chart\.)|sonnet$`)
	kindKey  = regexp.MustCompile(`\bkind"?:`)
)

func isManifest(text string) bool {
	return strings.Contains(text, "apiVersion") && kindKey.MatchString(text)
}
