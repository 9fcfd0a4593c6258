package project

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/appset/appset"
	"github.com/appset/appset/generator"
	"github.com/appset/appset/internal/clusterfile"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/project/internal/projectfile"
)

// loadClusters reads the caller's files of clusters, or else the project file's.
func (l *loader) loadClusters(ctx context.Context, in *installation) (err error) {
	var files []inputFile
	for _, name := range l.Clusters {
		files = append(files, inputFile{location: l.namedInput(name)})
	}
	if len(files) == 0 && in.written.Clusters == nil {
		flags := "--clusters FILE, with Argo CD's cluster Secrets or the output of 'argocd cluster list -o json'; a file with [] leaves only in-cluster"
		if l.file == nil && len(l.Paths)+len(l.Manifests) == 0 {
			flags = "--clusters FILE with Argo CD's cluster Secrets, or run 'appset init' to start with samples"
		}
		in.NoClusters = l.missingInput("no clusters were supplied", flags, "clusters")
		return nil
	}
	var all supply[generator.Cluster]
	if len(files) == 0 {
		for _, written := range in.written.Clusters {
			files = append(files, l.writtenInput(ctx, written))
		}
	}
	var withSecrets []string // folders
	for _, file := range files {
		l.private[l.realName(file.location)] = true
		err = errors.Join(err, addFile(l, in, &all, file, func(name string, content []byte, options ...appset.Option) ([]generator.Cluster, error) {
			if file.at.File != "" && file.files != nil && len(clustersIn(name, content)) > 0 && !slices.Contains(withSecrets, path.Dir(file.path)) {
				withSecrets = append(withSecrets, path.Dir(file.path))
			}
			clusters, err := appset.ParseClusters(name, content, options...)
			if file.name == Stdin && err == nil {
				err = clusterfile.CheckPiped(name, content, clusters)
			}
			return clusters, err
		}))
	}
	in.Clusters, in.InventedClusters = all.items, all.invented
	for _, dir := range withSecrets {
		l.addClustersBeside(ctx, in, dir)
	}
	return err
}

// addClustersBeside adds the Secrets of a folder that no installation lists. Whatever
// applies the listed ones applies a new one too.
func (l *loader) addClustersBeside(ctx context.Context, in *installation, dir string) {
	listed := map[string]bool{}
	for _, settings := range append([]projectfile.Installation{{Settings: l.file.Settings}}, l.file.Installations...) {
		for _, file := range settings.Clusters {
			listed[file.Value] = true
		}
	}
	folder := l.inRepository(ctx, dir)
	entries, _ := fs.ReadDir(folder.files, dir) // One of its files has just been read.
	for _, entry := range entries {
		file := folder.child(entry.Name())
		if !outline.IsManifestName(file.path) || listed[file.path] || isExample(entry.Name()) || l.excludedByProjectFile(in, file.path) {
			continue
		}
		content, _ := l.read(file, in.Limits) // The search for roots reports a file that cannot be read.
		for _, c := range clustersIn(file.name, content) {
			l.private[file.name] = true
			if !slices.ContainsFunc(in.Clusters, func(known generator.Cluster) bool { return known.Name == c.Name }) {
				in.Clusters = append(in.Clusters, c)
			}
		}
	}
}

// clustersIn returns the clusters of a file of Secrets, but for those that are still to be filled in.
func clustersIn(name string, content []byte) []generator.Cluster {
	if text := outline.Text(content); !strings.Contains(text, generator.SecretTypeLabel) || !strings.Contains(text, "Secret") {
		return nil
	}
	clusters, _ := appset.ParseClusters(name, content) // One that does not parse is a template, or has other things.
	return slices.DeleteFunc(clusters, func(c generator.Cluster) bool {
		return strings.ContainsAny(c.Name+c.Server, "<>${") || !strings.Contains(c.Server, "://") || c.Name != "" && c.Name == strings.ToUpper(c.Name)
	})
}

var exampleWord = regexp.MustCompile(`(?i)(^|[/._-])(examples?|samples?|tests|testdata|fixtures?|docs|templates?|e2e)([/._-]|$)|(^|/)test/`)

// isExample reports whether a path says that its file is only a test or an example.
func isExample(name string) bool { return exampleWord.MatchString(name) }
