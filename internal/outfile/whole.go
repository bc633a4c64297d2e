package outfile

import (
	"errors"
	"fmt"
	"os"
)

// CheckWhole refuses a path that [WriteWhole] could not write, which is better found before any work.
func CheckWhole(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	if err := CheckFolder(path); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// WriteWhole leaves either the old file or the whole new one.
func WriteWhole(path string, data []byte) error {
	draft, err := NewDraft(path)
	if err == nil {
		_, err = draft.Write(data)
		if err = errors.Join(err, draft.Close()); err == nil {
			err = os.Rename(draft.Name(), path)
		}
		if err != nil {
			_ = os.Remove(draft.Name()) // the first failure says more
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
