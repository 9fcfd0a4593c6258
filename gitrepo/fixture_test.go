package gitrepo

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A fixture is a folder that a test fills.
type fixture struct {
	testing.TB
	dir string
}

func newFolder(t testing.TB) fixture {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return fixture{t, t.TempDir()}
}

func newRepository(t testing.TB, initFlags ...string) fixture {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	f := newFolder(t)
	f.git(append([]string{"init", "--initial-branch=main"}, initFlags...)...)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) git(args ...string) string {
	f.Helper()
	// A fetch may otherwise start to repack in the background, while the folder is being removed.
	cmd := exec.Command("git", append([]string{"-C", f.dir, "-c", "protocol.file.allow=always", "-c", "maintenance.auto=false",
		"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// write makes files, or links where the text is "-> TARGET".
func (f fixture) write(files map[string]string) {
	f.Helper()
	for name, text := range files {
		name = filepath.Join(f.dir, name)
		f.must(os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			f.must(os.Symlink(target, name))
		} else {
			f.must(os.WriteFile(name, []byte(text), 0o644))
		}
	}
}

func (f fixture) commit(files map[string]string) string {
	f.Helper()
	f.write(files)
	f.git("add", "--all")
	f.git("commit", "--allow-empty", "--message=change")
	return f.git("rev-parse", "HEAD")
}

// contents is the inverse of write. An empty folder has the text "folder".
func contents(t testing.TB, files fs.FS) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			entries, err := fs.ReadDir(files, name)
			if len(entries) == 0 && name != "." {
				all[name] = "folder"
			}
			return err
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(files, name)
			all[name] = "-> " + target
			return err
		}
		text, err := fs.ReadFile(files, name)
		all[name] = string(text)
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return all
}

func (f fixture) url() string { return "file://" + filepath.ToSlash(f.dir) }

// clone clones the fixture through a transport, so that --depth and --filter apply.
func (f fixture) clone(flags ...string) fixture {
	f.Helper()
	f.git("config", "uploadpack.allowFilter", "true")
	clone := fixture{f.TB, f.TempDir()}
	f.git(slices.Concat([]string{"clone"}, flags, []string{f.url(), clone.dir})...)
	return clone
}

// open returns a revision's files, or the work tree's for "".
func (f fixture) open(revision string) fs.FS {
	f.Helper()
	files, err := Clone{Dir: f.dir}.Open(f.Context(), revision)
	f.must(err)
	return files
}

func (f fixture) wantContents(files fs.FS, want map[string]string) {
	f.Helper()
	got := contents(f, files)
	maps.DeleteFunc(got, func(name, _ string) bool { return path.Base(name) == ".gitmodules" })
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
}

// follow checks that err says what to fetch, and runs the first command that it names.
func (f fixture) follow(err error, cause string) {
	f.Helper()
	if !errors.Is(err, ErrNotFetched) || !strings.Contains(err.Error(), cause) {
		f.Fatalf("got %v, want ErrNotFetched with %q", err, cause)
	}
	_, advice, _ := strings.Cut(err.Error(), "run ")
	advice, _, _ = strings.Cut(advice, ", ")
	for command := range strings.SplitSeq(advice, " && ") {
		f.git(strings.Fields(strings.ReplaceAll(command, "'", ""))[1:]...)
	}
}
