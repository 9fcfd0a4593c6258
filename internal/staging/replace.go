// Package staging changes the files of a folder, all or none.
package staging

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/appset/appset/diag"
	"github.com/appset/appset/internal/userfile"
)

// A Replacement writes some files of a folder and removes others, all or none.
// A file that is replaced keeps its mode, and its owner if the process may set it.
type Replacement struct {
	Dir      string
	Write    []File
	Contents io.Reader // of the new files, one after another
	Remove   []string

	// Sync puts the new files on the disk before the old ones go. It is slow, and
	// is for files that cannot be made again.
	Sync bool
}

// A File is one that is to be written.
type File struct {
	Name string
	Size int64
}

// Rewrite replaces a user's own file, and keeps any link that leads to it. It
// leaves alone a file that someone has edited since it held the original.
func Rewrite(ctx context.Context, name string, original, content []byte) error {
	current, err := os.ReadFile(name)
	switch {
	case err != nil:
		return userfile.Error(name, err)
	case bytes.Equal(current, content): // A link may have led here before.
		return nil
	case !bytes.Equal(current, original):
		return userfile.Error(name, errors.New("the file has changed since it was read, so it is left as it is"))
	}
	dir, base := filepath.Split(userfile.RealPath(name))
	return Replacement{Dir: dir, Write: []File{{base, int64(len(content))}}, Contents: bytes.NewReader(content), Sync: true}.Apply(ctx)
}

// Apply does all that can take long or fail in a staging folder, and only then
// moves the files into place. A signal ends the first step, and waits for the second.
func (r Replacement) Apply(ctx context.Context) (err error) {
	ctx, stop := signal.NotifyContext(ctx, endingSignals()...)
	defer stop()

	missing := missingFolders(r.Dir)
	defer func() {
		if err == nil {
			return
		}
		for _, dir := range missing { // A failed run leaves no empty folders behind.
			_ = os.Remove(dir)
		}
	}()
	if err := os.MkdirAll(r.Dir, 0o777); err != nil {
		return userfile.Error(r.Dir, err)
	}
	removeAbandonedStaging(r.Dir)
	staging, err := os.MkdirTemp(r.Dir, ".appset-")
	if err != nil {
		return userfile.Error(r.Dir, err)
	}
	if unlock, ok := tryLock(staging); ok {
		defer unlock()
	}
	defer os.RemoveAll(staging)

	changes, err := r.stage(ctx, staging)
	if err != nil {
		return err
	}
	return commit(changes)
}

// endingSignals leaves out a hang-up that nohup has told the process to ignore.
func endingSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// missingFolders lists dir and the folders above it, as far as they do not exist.
func missingFolders(dir string) (missing []string) {
	for dir = filepath.Clean(dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

var stagingName = regexp.MustCompile(`^\.appset-\d+$`)

// removeAbandonedStaging tidies up after a run that was killed outright. A run
// that is still going holds a lock on its staging folder.
func removeAbandonedStaging(dir string) {
	entries, _ := os.ReadDir(dir) // A fault of the folder shows in writing to it.
	for _, entry := range entries {
		if !entry.IsDir() || !stagingName.MatchString(entry.Name()) {
			continue
		}
		staging := filepath.Join(dir, entry.Name())
		if unlock, ok := tryLock(staging); ok {
			_ = os.RemoveAll(staging)
			unlock()
		}
	}
}

// A fileChange has the staged copies of what a path holds before and after.
// Either is "" where there is no file.
type fileChange struct{ path, before, after string }

func (r Replacement) stage(ctx context.Context, staging string) ([]fileChange, error) {
	changes := make([]fileChange, 0, len(r.Write)+len(r.Remove))
	before, after := filepath.Join(staging, "before"), filepath.Join(staging, "after")
	if err := errors.Join(os.Mkdir(before, 0o777), os.Mkdir(after, 0o777)); err != nil {
		return nil, userfile.Error(r.Dir, err)
	}
	for _, file := range r.Write {
		change := fileChange{path: filepath.Join(r.Dir, file.Name), after: filepath.Join(after, file.Name)}
		if err := r.createLike(change.path, change.after, io.LimitReader(r.Contents, file.Size)); err != nil {
			return nil, userfile.Error(change.path, err)
		}
		changes = append(changes, change)
		if ctx.Err() != nil {
			return nil, r.interrupted()
		}
	}
	for _, name := range r.Remove {
		changes = append(changes, fileChange{path: filepath.Join(r.Dir, name)})
	}
	for i, change := range changes {
		backup := filepath.Join(before, filepath.Base(change.path))
		if err := r.backUp(change.path, backup); err == nil {
			changes[i].before = backup
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, userfile.Error(change.path, err)
		}
		if ctx.Err() != nil {
			return nil, r.interrupted()
		}
	}
	return changes, nil
}

func (r Replacement) interrupted() error {
	d := userfile.Error(r.Dir, errors.New("interrupted, so no file was changed"))
	d.Code = diag.Canceled
	return d
}

// createLike makes a file with the mode and owner of the model, if that exists.
func (r Replacement) createLike(model, path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if info, statErr := os.Stat(model); err == nil && statErr == nil {
		copyOwner(file, info) // This comes first, since it clears some bits of the mode.
		err = file.Chmod(info.Mode())
	}
	if err == nil && r.Sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// backUp makes a hard link, or a copy on a file system that has none.
func (r Replacement) backUp(path, backup string) error {
	if os.Link(path, backup) == nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.createLike(path, backup, file)
}

// commit makes the changes. If one fails, it undoes those before it.
func commit(changes []fileChange) error {
	for i, change := range changes {
		err := moveInto(change.path, change.after)
		if err == nil {
			continue
		}
		errs := []error{userfile.Error(change.path, err)}
		for _, done := range slices.Backward(changes[:i]) {
			if err := moveInto(done.path, done.before); err != nil {
				errs = append(errs, userfile.Error(done.path, fmt.Errorf("the change to this file could not be undone: %v", err))) //nolint:errorlint // userfile.Error would show only what is wrapped
			}
		}
		return errors.Join(errs...)
	}
	return nil
}

// moveInto replaces path with a staged file, or removes it if there is none.
func moveInto(path, staged string) error {
	if staged == "" {
		return os.Remove(path)
	}
	return os.Rename(staged, path)
}
