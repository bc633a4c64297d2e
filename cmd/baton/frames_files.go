package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/outfile"
)

// An outputFile is what one flag writes. Its path is empty if that is not given.
type outputFile struct {
	flag, path string

	// extensions, if set, are those that it may have. Else a forgotten name would make it replace the first input.
	extensions []string
}

// files lists the outputs, but for those that have a file for each frame.
func (f *frameFlags) files() []outputFile {
	files := []outputFile{
		{"--out", f.Out, nil},
		{"--report", f.Report, []string{".html", ".htm"}},
		{"--summary", f.Summary, []string{".json"}},
		{"--hot-pixels", f.HotPixels, []string{".npy"}},
		{"--refined-geometry", f.RefinedGeometry, []string{".expt", ".geom"}},
		{"--crystfel", f.CrystFEL, []string{".stream"}},
		{"--merge", f.Merge, []string{".mtz"}},
	}
	for _, name := range f.ProfileOut {
		if !name.PerFrame() {
			files = append(files, outputFile{"--profile-out", name.String(), nil})
		}
	}
	return files
}

// checkNames refuses an output of the wrong extension, and two that name one file.
func (f *frameFlags) checkNames(trace string) error {
	files := append(f.files(), outputFile{flag: "--keep", path: f.Keep}, outputFile{flag: "--trace", path: trace})
	if stem, ok := strings.CutSuffix(f.Keep, "_master.h5"); ok {
		files = append(files, outputFile{flag: "--keep", path: stem + ".geom"})
	}
	return checkNames(files)
}

func checkNames(files []outputFile) error {
	for i, file := range files {
		for _, other := range files[i+1:] {
			if sameFile(file.path, other.path) {
				return usagef("%s and %s name one file", file.flag, other.flag)
			}
		}
		if file.path != "" && file.extensions != nil && !slices.Contains(file.extensions, strings.ToLower(filepath.Ext(file.path))) {
			return usagef("%s %s does not end in %s", file.flag, file.path, strings.Join(file.extensions, " or "))
		}
	}
	return nil
}

// spareInputs refuses an output that is one of the files that are read. The sink of --out does so itself.
func (f *frameFlags) spareInputs(read []string) error {
	inputs := outfile.NewInputs(read)
	for _, file := range f.files()[1:] {
		if file.path == "" {
			continue
		}
		if err := inputs.Check(file.path); err != nil {
			return usagef("%s: %w", file.flag, err)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	first, _ := filepath.Abs(a)
	second, _ := filepath.Abs(b)
	one, _ := os.Stat(a)
	other, _ := os.Stat(b)
	return first == second || os.SameFile(one, other)
}
