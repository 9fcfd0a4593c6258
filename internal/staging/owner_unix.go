//go:build unix

package staging

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner sets as much of a file's owner and group as the process may.
func copyOwner(file *os.File, model fs.FileInfo) {
	stat, ok := model.Sys().(*syscall.Stat_t)
	if !ok {
		return
	}
	if err := file.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		_ = file.Chown(-1, int(stat.Gid)) // Only root may give a file away, but a member of a group may set that.
	}
}
