package profiles

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"

	"github.com/pixelbaton/baton/formats/nxazint"
	"github.com/pixelbaton/baton/internal/outfile"
)

// paths gives each of a run's files a path of its own.
type paths struct {
	spared outfile.Inputs

	// uses counts how often each path was asked for. It has hashes, since there may be millions.
	uses map[uint64]int32

	// folder is the last that was made.
	folder string
}

// prepare makes the folder that a name starts with, and refuses one that could not be written.
func (p *paths) prepare(name Name) error {
	start, plain := name.fixed()
	if plain {
		if err := p.refusal(start, name); err != nil {
			return err
		}
	}
	if err := p.makeFolder(start); err != nil {
		return err
	}
	if plain {
		return outfile.CheckWhole(start)
	}
	if err := outfile.CheckFolder(start); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}

// refusal says why what is at a path must stay.
func (p *paths) refusal(path string, name Name) error {
	if err := p.spared.Check(path); err != nil || name.format != "" {
		return err
	}
	return nxazint.CheckPath(path)
}

func (p *paths) makeFolder(path string) error {
	if folder, _ := filepath.Split(path); folder != "" && folder != p.folder {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		p.folder = folder
	}
	return nil
}

// take returns the path that is wanted or, if that is taken, the first free one with _2, _3 and so on.
func (p *paths) take(wanted string, name Name) (string, error) {
	path, key := wanted, keyOf(wanted)
	for p.uses[keyOf(path)] > 0 || p.refusal(path, name) != nil {
		p.uses[key] = max(p.uses[key], 1) + 1
		path = withSuffix(wanted, fmt.Sprintf("_%d", p.uses[key]))
	}
	p.uses[keyOf(path)]++
	return path, p.makeFolder(path)
}

func keyOf(path string) uint64 {
	absolute, _ := filepath.Abs(path)
	hash := fnv.New64a()
	hash.Write([]byte(absolute))
	return hash.Sum64()
}
