package pictures

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/natural"
)

// Expand puts the pictures of each folder in its place, in the natural order of their names.
func Expand(inputs []string) (files []string, err error) {
	for _, input := range inputs {
		if info, err := os.Stat(input); err != nil || !info.IsDir() {
			files = append(files, input)
			continue
		}
		entries, err := os.ReadDir(input)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, entry := range entries {
			if format := picture.FormatOf(entry.Name()); format != "" && format != picture.PPM && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				files = append(files, filepath.Join(input, entry.Name()))
			}
		}
		if slices.SortFunc(files[before:], natural.Compare); len(files) == before {
			return nil, fmt.Errorf("%s holds no PNG, JPEG, TIFF or .npy file", input)
		}
	}
	return files, nil
}
