package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	kubeyaml "sigs.k8s.io/yaml"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/data"
	"github.com/appset/appset/internal/repofs"
)

// An archive is a packaged chart.
type archive struct {
	tree          *repofs.Tree
	name, version string
	// checked is the archive again, without the schemas that Helm must not see.
	checked *repofs.File
	// inputs has its files, and those of the archives in it.
	inputs []Input
}

// openChart returns a remote chart, or nil after an error.
func (l *loader) openChart(url, name, version string, at diag.Position) *archive {
	l.record(url, name, version)
	if l.renderer.OpenChart == nil {
		l.fail(NotHere, at, "the chart %s %s of %s is not at hand", name, version, url)
		return nil
	}
	content, err := l.renderer.OpenChart(l.ctx, url, name, version)
	if err != nil {
		problem := l.failWith(NotHere, at, err)
		if known := (*Unknown)(nil); errors.As(err, &known) && known.Reason == NotFound {
			problem.Reason, problem.Cure = NotFound, "'helm search repo --versions' shows the names and versions that it has"
		}
		return nil
	}
	file := repofs.NewFile(content)
	l.recordBytes(file.Sum[:])
	return l.unpack(file, "the chart "+name, at)
}

// unpack returns nil after an error.
func (l *loader) unpack(file *repofs.File, what string, at diag.Position) *archive {
	chart, err := l.cache.archives.Get(file.Sum, func() (*archive, error) {
		room := l.renderer.limits().InputBytes
		return l.readArchive(file.Data, &room)
	})
	if err != nil {
		problem := l.failWith(Broken, at, err)
		problem.Message = what + " cannot be unpacked: " + problem.Message
	}
	return chart
}

// readArchive unpacks a chart in memory. It and the archives in it share their room.
func (l *loader) readArchive(content []byte, room *int64) (*archive, error) {
	files, err := l.untar(content, room)
	if err != nil {
		return nil, err
	}
	chart := &archive{}
	var about struct{ Name, Version string }
	if file := files[chartFile]; file == nil || kubeyaml.Unmarshal(file.Data, &about) != nil {
		return nil, errors.New("it has no readable " + chartFile)
	}
	chart.name, chart.version = about.Name, about.Version
	chart.tree = repofs.New(files, func(name string) string { return fmt.Sprintf("%s-%s.tgz/%s", about.Name, about.Version, name) }, l.renderer.limits())

	checked := map[string]*repofs.File{}
	for _, name := range data.Keys(files) {
		file := repofs.NewFile(files[name].Data)
		chart.inputs = append(chart.inputs, Input{chart.tree.Name(name), name, Template, file})
		if isSubchartArchive(name) {
			subchart, err := l.readArchive(file.Data, room)
			if err != nil {
				return nil, err
			}
			file, chart.inputs = subchart.checked, append(chart.inputs, subchart.inputs...)
		}
		if !isRemoteSchema(name, file.Data) {
			checked[name] = file
		}
	}
	chart.checked = pack(checked)
	return chart, nil
}

// pack returns the archive of a chart's files. It writes to memory, which cannot fail.
func pack(files map[string]*repofs.File) *repofs.File {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	writer := tar.NewWriter(zipper)
	for _, name := range data.Keys(files) {
		_ = writer.WriteHeader(&tar.Header{Name: "chart/" + name, Mode: 0o644, Size: int64(len(files[name].Data))})
		_, _ = writer.Write(files[name].Data)
	}
	_, _ = writer.Close(), zipper.Close()
	return repofs.NewFile(packed.Bytes())
}

// untar returns the plain files of an archive, without its top folder.
func (l *loader) untar(content []byte, room *int64) (fstest.MapFS, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for reader := tar.NewReader(unzipped); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		const headerSize = 512
		*room -= headerSize + header.Size
		if *room < 0 {
			return nil, repofs.LimitError("", "it exceeds the size limit of %d bytes (Limits.InputBytes)", l.renderer.limits().InputBytes)
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		_, name, _ := strings.Cut(path.Clean(strings.ReplaceAll(header.Name, `\`, "/")), "/")
		if !fs.ValidPath(name) {
			return nil, fmt.Errorf("it has the path %q, which lies outside the chart", header.Name)
		}
		files[name] = &fstest.MapFile{}
		if files[name].Data, err = io.ReadAll(reader); err != nil {
			return nil, err
		}
	}
}

// isRemoteSchema reports whether a file is a schema of values that refers to a URL
// or to another file, which Helm would read. Such a schema is left out of the copy.
func isRemoteSchema(name string, content []byte) bool {
	if !strings.EqualFold(path.Base(name), "values.schema.json") {
		return false
	}
	var schema any
	return kubeyaml.Unmarshal(content, &schema) != nil || refersOutside(schema)
}

func refersOutside(value any) bool {
	if items, isList := value.([]any); isList {
		return slices.ContainsFunc(items, refersOutside)
	}
	for key, inner := range asObject(value) {
		target, isText := inner.(string)
		switch {
		case !isText && refersOutside(inner):
			return true
		case isText && slices.Contains([]string{"$ref", "$dynamicRef", "$recursiveRef"}, key) && !strings.HasPrefix(target, "#"):
			return true
		case isText && key == "$schema" && !knownDraft.MatchString(target):
			return true
		}
	}
	return false
}

// knownDraft matches the drafts of JSON Schema that Helm has built in.
var knownDraft = regexp.MustCompile(`^https?://json-schema\.org/((draft-0[467]|draft/2019-09|draft/2020-12)/)?schema#?$`)
