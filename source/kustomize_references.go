package source

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/gitrepo"
	"github.com/appset/appset/internal/outline"
	"github.com/appset/appset/internal/repofs"
)

// This file follows the references of a kustomization. Each function that adds
// one returns what to write in its place, or "" to drop it.

// A target is what a reference names: a path of a checkout, a URL to download, or
// with neither, nothing that can be read.
type target struct {
	checkout
	name     string
	isFolder bool
	url, ref string
}

// remote matches the references that are no local paths. Whatever it misses is taken
// for one, and is rewritten so that Kustomize takes it for one too.
var remote = regexp.MustCompile(`(?i)://|^git::|^[\w.-]+@[\w.-]+[:/]|^github\.com[/:]`)

// mostRemotes bounds the repositories that one source may draw on.
const mostRemotes = 100

// resolve finds what a reference names, with links followed.
func (k *kustomization) resolve(ref string) target {
	from, name := k.checkout, k.dir+"/"+ref
	if remote.MatchString(ref) {
		repoURL, revision, inRepo := splitGitURL(ref)
		key := [2]string{repoURL, revision}
		switch {
		case k.localOnly:
			k.LeftOut = append(k.LeftOut, gitrepo.Redact(ref))
			return target{}
		case repoURL == "" && isWebURL(ref):
			return target{url: ref, ref: ref}
		case repoURL == "":
			k.fail(Broken, k.place(ref), "%s leads outside the repository", ref)
			return target{}
		case len(k.remotes) == mostRemotes:
			k.fail(OverLimit, k.place(ref), "the source draws on more than %d repositories", mostRemotes)
			return target{}
		}
		k.remotes[key] = cmp.Or(k.remotes[key], fmt.Sprintf("remote-%d", len(k.remotes)))
		from, name = checkout{k.openRepo(repoURL, revision, k.place(ref)), k.remotes[key]}, inRepo
		if from.tree == nil {
			return target{}
		}
	}
	resolved, isFolder, err := from.tree.Resolve(name)
	if path.IsAbs(ref) {
		err = repofs.ErrOutside
	}
	if err != nil {
		k.failToFind(from.tree, name, ref, k.place(ref), err)
		return target{}
	}
	return target{checkout: from, name: resolved, isFolder: isFolder, ref: ref}
}

var gitAddress = regexp.MustCompile(`(?i)^((?:https?|ssh)://[^/]+/|[\w.-]+@[\w.-]+[:/])(.+)$`)

// splitGitURL takes a remote base apart as Kustomize does. The URL is "" for what is
// no repository, such as the address of one file.
func splitGitURL(ref string) (repoURL, revision, inRepo string) {
	address, query, _ := strings.Cut(strings.TrimPrefix(ref, "git::"), "?")
	if strings.HasPrefix(strings.ToLower(address), "github.com") {
		address = "https://github.com/" + address[len("github.com/"):]
	}
	parts := gitAddress.FindStringSubmatch(address)
	if parts == nil {
		return "", "", ""
	}
	host, rest := parts[1], parts[2]
	values, _ := url.ParseQuery(query) // What does not parse names no revision.
	revision = cmp.Or(values.Get("ref"), values.Get("version"), "HEAD")
	isFile := slices.Contains(manifestExtensions, path.Ext(rest)) || strings.Contains(rest, "/releases/")
	if before, after, found := strings.Cut(rest, "_git/"); found {
		name, inRepo, _ := strings.Cut(after, "/")
		return host + before + "_git/" + name, revision, inRepo
	}
	if name, inRepo, found := strings.Cut(rest, "//"); found {
		return host + name, revision, inRepo
	}
	if name, inRepo, found := strings.Cut(rest+"/", ".git/"); found {
		return host + name + ".git", revision, inRepo
	}
	steps := strings.SplitN(rest+"/", "/", 3)
	if isWebURL(host) && (isFile || revision == "HEAD" && !gitHost.MatchString(host)) || len(steps) < 3 {
		return "", "", ""
	}
	return host + steps[0] + "/" + steps[1], revision, steps[2]
}

var gitHost = regexp.MustCompile(`[/@](github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/$`)

// place returns where the kustomization has a key or a value.
func (k *kustomization) place(written string) diag.Position {
	at := inFile(k.tree, k.file)
	var find func(*yaml.Node) bool
	find = func(node *yaml.Node) bool {
		if node.Value == written {
			at.Line, at.Column = node.Line, node.Column
			return true
		}
		return slices.ContainsFunc(node.Content, find)
	}
	if resources := outline.Of(k.text); len(resources) > 0 && resources[0].Node != nil {
		find(resources[0].Node)
	}
	return at
}

// relative returns the way from the kustomization to a path of the copy, in a form
// that Kustomize cannot take for a URL.
func (k *kustomization) relative(inCopy string) string {
	way, _ := filepath.Rel(path.Join(k.root, k.dir), inCopy) // Both are relative.
	return "./" + filepath.ToSlash(way)
}

// addResource copies a file of resources, or another kustomization.
func (k *kustomization) addResource(ref string) string {
	found := k.resolve(ref)
	if !found.isFolder {
		return k.copyFile(found, Manifest, nil)
	}
	k.addFolder(found.checkout, found.name, nil, func() diag.Position { return k.place(ref) })
	return k.relative(path.Join(found.root, found.name))
}

func (k *kustomization) addFile(ref string, role Role, filter func(string) string) string {
	return k.copyFile(k.resolve(ref), role, filter)
}

func (k *kustomization) addPatch(ref string, hasTarget bool) string {
	if hasTarget || !k.localOnly {
		return k.addFile(ref, Patch, nil)
	}
	return k.addFile(ref, Patch, k.ownPatches)
}

// readFound returns nil if there is no file.
func (k *kustomization) readFound(found target, role Role) *repofs.File {
	switch {
	case found.url != "":
		return k.download(found.url, role, k.place(found.ref))
	case found.tree == nil:
		return nil
	case found.checkout == k.checkout && !repofs.Within(found.name, k.dir):
		k.needsOption("LoadRestrictionsNone", "--load-restrictor LoadRestrictionsNone", found.ref, found.ref+" lies outside the kustomization's folder")
	}
	return k.read(found.tree, found.name, role)
}

// copyFile copies a file, through a filter if there is one. Kustomize is left to read
// only below a kustomization's folder, so a file from elsewhere is put there.
func (k *kustomization) copyFile(found target, role Role, filter func(string) string) string {
	file := k.readFound(found, role)
	if file != nil && (role == Manifest || role == Patch) && losesDocuments(file.Data) {
		k.fail(Broken, k.place(found.ref), "%s is saved as UTF-16, of which Kustomize reads only the first document", found.ref).Cure = "save it as UTF-8"
	}
	if file != nil && filter != nil {
		file = repofs.NewFile([]byte(filter(outline.Text(file.Data))))
	}
	if file == nil || filter != nil && len(file.Data) == 0 {
		return ""
	}
	// A file that is copied unchecked must never pass for a checked kustomization.
	isKustomization := slices.ContainsFunc(outline.KustomizationNames, func(name string) bool { return strings.EqualFold(name, path.Base(found.name)) })
	name := found.name
	if filter != nil || isKustomization || found.checkout != k.checkout || !repofs.Within(name, k.dir) || strings.Contains(name, copiesDir) {
		name = path.Join(k.dir, copiesDir, fmt.Sprintf("%x-%s.copy", file.Sum[:8], strings.ReplaceAll(path.Base(name), "=", "-")))
	}
	k.job.copies[path.Join(k.root, name)] = file
	return k.relative(path.Join(k.root, name))
}

// losesDocuments reports whether a file has several resources, and is in UTF-16.
// Kustomize looks for the lines between them byte by byte.
func losesDocuments(content []byte) bool {
	isUTF16 := bytes.HasPrefix(content, []byte{0xff, 0xfe}) || bytes.HasPrefix(content, []byte{0xfe, 0xff})
	return isUTF16 && len(outline.Of(outline.Text(content))) > 1
}

// copiesDir lies beside a kustomization in the copy, and has what comes from elsewhere.
const copiesDir = ".appset-copies"
