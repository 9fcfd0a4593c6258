package gitrepo

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Cache fetches remote repositories and keeps the latest files of each URL and
// revision. Past 1 GiB or about a thousand revisions, it drops those that were
// used longest ago.
//
// Any number of goroutines and processes may share one folder.
type Cache struct {
	// Dir is the folder to keep them in. It is created if need be.
	Dir string

	// Progress, if not nil, gets what git prints while it fetches. Concurrent
	// calls of Open write to it concurrently.
	Progress io.Writer

	// AllowLocal admits paths and file:// URLs. Leave it off where the author of
	// a manifest may not read this machine's repositories.
	AllowLocal bool
}

// Open returns the files of the repository at url. The revision is a branch, a
// tag, a full ref name, a commit ID, or a range of versions such as "v1.*",
// which takes the highest tag in it; "" means HEAD. Unless it is a full commit
// ID, each call asks the server where it points now.
//
// Submodules are fetched too. If one cannot be, reading its folder gives the
// error, so it does not stand in the way of the other files.
//
// Both arguments may come from an untrusted manifest. The transports are HTTP,
// HTTPS, SSH and Git's own, and a lack of credentials is an error, not a prompt.
// The result stays as it is whatever happens to the cache afterwards.
func (c *Cache) Open(ctx context.Context, url, revision string) (fs.FS, error) {
	files, err := (&loader{cache: c}).fetched(ctx, url, cmp.Or(revision, "HEAD"))
	if err != nil {
		return nil, err
	}
	return files, nil
}

// snapshot returns one revision without its submodules. It fetches the revision
// unless the cache has an undamaged copy.
func (c *Cache) snapshot(ctx context.Context, url, revision string) (*snapshot, error) {
	if c.Dir == "" {
		return nil, errors.New("the cache has no Dir")
	}
	origin, err := newRemote(url, c.AllowLocal)
	if err != nil {
		return nil, err
	}
	wanted, err := origin.resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	name := fmt.Sprintf("%x.zip", sha256.Sum256([]byte(url+"\x00"+revision)))
	if kept, err := openSnapshot(root, name); err == nil {
		if strings.HasPrefix(kept.commit, wanted.commit) {
			_ = root.Chtimes(name, time.Time{}, time.Now()) // At worst it is dropped early.
			return kept, nil
		}
		kept.file.Close()
	}

	if c.Progress != nil {
		fmt.Fprintf(c.Progress, "Fetching %s at %s\n", Redact(url), revision)
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	scratch := "fetch-" + rand.Text()
	defer root.RemoveAll(scratch) //nolint:errcheck // trim tries again
	archive := filepath.Join(scratch, name)
	if err := origin.archive(ctx, wanted, filepath.Join(dir, archive), c.Progress); err != nil {
		return nil, err
	}
	fetched, err := openSnapshot(root, archive)
	if err != nil {
		return nil, err
	}
	if info, err := root.Lstat(name); err == nil && info.IsDir() {
		_ = root.RemoveAll(name) // The rename says so if this fails.
	}
	if err := root.Rename(archive, name); err != nil {
		fetched.file.Close()
		return nil, err
	}
	trim(root, capacity)
	return fetched, nil
}

const (
	capacity  = 1 << 30
	leastSize = 1 << 20 // what a small snapshot counts as, which bounds their number

	abandonedAfter = 24 * time.Hour
)

// These are slow to compile, and few runs need them.
var (
	snapshotName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{64}\.zip$`) })
	scratchName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^fetch-[A-Z2-7]{26,}$`) })
)

// trim removes the snapshots that do not fit in room, the latest excepted, and
// what killed processes left behind. Errors do not matter: another process may
// be doing the same, and the next fetch tries again.
func trim(cache *os.Root, room int64) {
	entries, _ := fs.ReadDir(cache.FS(), ".")
	var snapshots []fs.FileInfo
	for _, entry := range entries {
		switch info, err := entry.Info(); {
		case err != nil:
		case snapshotName().MatchString(info.Name()):
			snapshots = append(snapshots, info)
		case scratchName().MatchString(info.Name()) && time.Since(info.ModTime()) > abandonedAfter:
			_ = cache.RemoveAll(info.Name())
		}
	}
	slices.SortFunc(snapshots, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range snapshots {
		room -= max(info.Size(), leastSize)
		if room < 0 && i > 0 {
			_ = cache.Remove(info.Name())
		}
	}
}
