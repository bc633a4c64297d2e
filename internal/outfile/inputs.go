package outfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// A FileID is the same by every name of a file.
type FileID struct{ device, inode uint64 }

// IDOf identifies a file.
func IDOf(info fs.FileInfo) FileID {
	stat := info.Sys().(*syscall.Stat_t)
	return FileID{stat.Dev, stat.Ino}
}

// Inputs are the files that a run reads. Each is looked at once, however many paths are checked.
type Inputs struct {
	paths func() map[string]bool
	files func() map[FileID]bool
}

// NewInputs looks at none until a check needs it.
func NewInputs(names []string) Inputs {
	return Inputs{
		paths: sync.OnceValue(func() map[string]bool {
			paths := map[string]bool{}
			for _, name := range names {
				absolute, _ := filepath.Abs(name)
				paths[absolute] = true
			}
			return paths
		}),
		files: sync.OnceValue(func() map[FileID]bool {
			files := map[FileID]bool{}
			for _, name := range names {
				if info, err := os.Stat(name); err == nil {
					files[IDOf(info)] = true
				}
			}
			return files
		}),
	}
}

// Check refuses a path that is one of the inputs, under any name.
func (in Inputs) Check(path string) error {
	absolute, _ := filepath.Abs(path)
	if old, err := os.Stat(path); in.paths()[absolute] || err == nil && in.files()[IDOf(old)] {
		return fmt.Errorf("%s is an input, and is never overwritten", path)
	}
	return nil
}
