// Package pipefile reads and writes graphs of modules as TOML:
//
//	version = 1
//
//	[[node]]
//	module = "exposure"
//	stops = 0.5
//
// Beside its module's settings, a node may have a name, inputs, a when and a blend, as a [modules.Node] has.
package pipefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/modules"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 1

// maxBytes holds the most nodes that a graph may have, each with dozens of settings.
const maxBytes = 1 << 20

// An Error is a fault in the content of a file.
type Error struct {
	Path string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// ReadFile returns a file's modules, in an order in which they can run.
func ReadFile(path string, registry modules.Registry) ([]modules.Module, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return Read(file, path, registry)
}

// Read is [ReadFile] for any reader. The path goes into errors, and files that settings name are
// sought beside it.
func Read(reader io.Reader, path string, registry modules.Registry) ([]modules.Module, error) {
	return ReadAllowing(reader, path, registry, func(string) error { return nil })
}

// ReadAllowing is [Read] for a text from elsewhere. It asks allow before it looks at any file that a setting names.
func ReadAllowing(reader io.Reader, path string, registry modules.Registry, allow func(path string) error) ([]modules.Module, error) {
	return decoder{registry: registry, allow: allow}.read(reader, path)
}

// ReadUnder is [Read] for a text from elsewhere, whose settings can read nothing outside a root folder, through any kind of link.
func ReadUnder(reader io.Reader, path string, registry modules.Registry, root string) ([]modules.Module, error) {
	return decoder{registry: registry, root: root, allow: func(path string) error { return formats.Confine(path, root) }}.read(reader, path)
}

func (d decoder) read(reader io.Reader, path string) (_ []modules.Module, err error) {
	if d.folder = filepath.Dir(path); d.root != "" {
		if d.folder, err = filepath.Abs(d.folder); err != nil {
			return nil, err
		}
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(reader, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBytes {
		return nil, &Error{path, 1, errors.New("this is no pipeline file: one has at most 1 MiB")}
	}
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return nil, syntaxError(path, text, err)
	}
	graph, fault := d.document(document)
	if fault != nil {
		return nil, &Error{path, lineOf(text, fault.at), fault.err}
	}
	return graph, nil
}

// syntaxError names the curly quotes and no-break spaces of pasted text, of which the parser shows one byte.
func syntaxError(path string, text []byte, err error) *Error {
	line, cause := 1, strings.TrimPrefix(err.Error(), "toml: ")
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		var column int
		line, column = syntax.Position()
		if lines := bytes.SplitN(text, []byte("\n"), line+1); line <= len(lines) && column <= len(lines[line-1]) {
			if found, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
				cause = fmt.Sprintf("unexpected %#U: use plain quotes, spaces and minus signs", found)
			}
		}
	}
	return &Error{path, line, errors.New("not valid TOML: " + cause)}
}
