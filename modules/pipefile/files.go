package pipefile

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pixelbaton/baton/modules"
)

// A File is a setting that holds what a file has, and whose text is the name that it was read by. That may be
// FILE:/path, for a part of the file. Since the file may link to others, only the setting can keep within a folder.
type File interface {
	encoding.TextUnmarshaler

	// UnmarshalUnder reads a name that is relative to a root folder, and nothing outside that.
	UnmarshalUnder(root, name string) error

	// Path returns the name as it holds in any folder.
	Path() (string, error)
}

// file reads a setting whose name may go on past that of its file.
func (d decoder) file(target File, name string) (err error) {
	if d.root != "" {
		if !filepath.IsAbs(name) && d.folder != "" {
			name = filepath.Join(d.folder, name)
		}
		err = target.UnmarshalUnder(d.root, name)
	} else {
		path, unfound := d.locate(name)
		if file, part := cutPart(name); unfound != nil && part != "" {
			path, unfound = d.locate(file)
			path += part
		}
		if unfound != nil {
			return unfound
		}
		err = target.UnmarshalText([]byte(path))
	}
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return nil
}

// cutPart parts FILE:/path, or FILE::/path. The part keeps its colon.
func cutPart(name string) (file, part string) {
	if at := strings.LastIndex(name, ":/"); at > 0 {
		return strings.TrimSuffix(name[:at], ":"), name[at:]
	}
	return name, ""
}

// locate returns an absolute path, so that a graph can be written to any other folder.
func (d decoder) locate(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.folder, path)
	}
	if err := d.allow(filepath.Clean(path)); err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("names %s, which is not a file", path)
	}
	return filepath.Abs(path)
}

// FilesOf returns the absolute paths of the files that a graph's settings of type [File] were read from.
func FilesOf(graph []modules.Module) (paths []string) {
	for _, module := range graph {
		paths = appendFiles(paths, reflect.ValueOf(modules.AsNode(module).Module))
	}
	return paths
}

func appendFiles(paths []string, settings reflect.Value) []string {
	settings = reflect.Indirect(settings)
	for _, setting := range modules.SettingsOf(settings.Type()) {
		field := settings.FieldByIndex(setting.Field.Index)
		if field.IsZero() {
			continue
		} else if file, ok := field.Interface().(File); !ok {
			paths = appendFiles(paths, field)
		} else if path, err := file.Path(); err == nil {
			if _, err := os.Stat(path); err != nil {
				path, _ = cutPart(path)
			}
			paths = append(paths, path)
		}
	}
	return paths
}
