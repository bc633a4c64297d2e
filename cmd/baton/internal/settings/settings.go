// Package settings shows a run's settings as a document for JSON, and changes them by merge patches (RFC 7386).
//
// The document has a key for each node of the graph, and "mask" and "geometry". A module with a method
//
//	Hidden()
//
// is left out of it, and still follows the geometry and the corrections, also in a field with a toml tag.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// A Set is one version of a run's settings. It never changes.
type Set struct {
	Graph []modules.Module

	// These name files as a flag or a patch gave them. A patch's names are relative to the root.
	MaskFrom     string
	AddedFrom    []string
	GeometryFrom string

	// Geometry overrides the input's, also when no module has one.
	Geometry detector.Geometry
}

// Document returns the settings with their defaults spelled out. The caller may add "version".
func (s Set) Document() map[string]any {
	common := s.commonGeometry()
	document := table{"mask": s.maskTable(), "geometry": s.geometryTable()}
	for key, i := range s.nodes() {
		document[key] = moduleTable(s.module(i), common)
	}
	return document
}

// Patch returns the settings with a merge patch applied, as encoding/json decodes it. Any error is an [*Error].
//
// A value that the document already has changes nothing. A file that the patch names is read, under root,
// unless it is in use and the patch repeats the digest that the document has beside it.
func (s Set) Patch(patch map[string]any, root string) (Set, error) {
	patched := s
	patched.Graph = slices.Clone(s.Graph)
	if err := patched.apply(clone(patch), root); err != nil {
		return s, err
	}
	return patched, nil
}

// apply may change the patch, and the elements of the graph.
func (s *Set) apply(patch table, root string) error {
	nodes := s.nodes()
	if err := checkKeys(patch, slices.Sorted(maps.Keys(nodes))); err != nil {
		return err
	}
	// The geometry comes before the nodes, which may have their own, and the masks come last, as they cost the most.
	if value, given := patch["geometry"]; given {
		if err := s.patchGeometry(value, root); err != nil {
			return under("geometry", err)
		}
	}
	common := s.commonGeometry()
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		if i, isNode := nodes[key]; isNode {
			module, err := patchModule(s.module(i), key, patch[key], common, root)
			if err != nil {
				return under(key, err)
			}
			s.followCorrections(s.module(i), module)
			s.setModule(i, module)
		}
	}
	if !sameGeometry(s.commonGeometry(), common) && common != (detector.Geometry{}) {
		s.Geometry = common // which stays so, though the nodes no longer agree on it
	}
	if value, given := patch["mask"]; given {
		return under("mask", s.patchMask(value, root))
	}
	return nil
}

// ownKeys are those of the document that are no node's.
var ownKeys = []string{"version", "mask", "geometry"}

// flagOf starts each node that a run may lack.
var flagOf = map[string]string{
	"checksum": "--checksum", "spots": "--spots", "profile": "--profile", "regions": "--region",
	"index": "--index", "integrate": "--integrate", "sweep": "--spots-3d",
}

type versionKey struct {
	Version int64 `toml:"version" help:"Counts the changes. In a patch it is ignored."`
}

func checkKeys(patch table, nodes []string) error {
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		switch flag := flagOf[key]; {
		case flag == "" || slices.Contains(nodes, key):
		case key == "index" && slices.Contains(nodes, "sweep"):
			return refuse(key, "is not part of this run: a sweep that is started with --index has sweep.index")
		default:
			return refuse(key, "is not part of this run, and no node can be added to one: start it with %s", flag)
		}
	}
	_, err := pipefile.Patch(versionKey{}, "this run", patch, append(nodes, "mask", "geometry")...)
	return under("", err)
}

// nodes returns the position of each node that the document shows, by its key.
func (s Set) nodes() map[string]int {
	names, nodes := modules.NamesOf(s.Graph), map[string]int{}
	for i, key := range names {
		if isHidden(s.module(i)) {
			continue
		}
		for slices.Contains(ownKeys, key) || key != names[i] && slices.Contains(names, key) {
			key += "_node"
		}
		nodes[key] = i
	}
	return nodes
}

func isHidden(module modules.Module) bool {
	_, hidden := module.(interface{ Hidden() })
	return hidden
}

func (s Set) module(i int) modules.Module { return modules.AsNode(s.Graph[i]).Module }

func (s *Set) setModule(i int, module modules.Module) {
	switch node := modules.AsNode(s.Graph[i]); s.Graph[i].(type) {
	case modules.Node, *modules.Node:
		node.Module = module
		s.Graph[i] = node
	default:
		s.Graph[i] = module
	}
}

// An Error refuses a patch.
type Error struct {
	// Path leads to the setting, as in "spots.hit_spots" or "regions.regions.2".
	Path string
	Err  error
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) Error() string {
	text := e.Err.Error()
	if rest, named := strings.CutPrefix(text, e.Path[strings.LastIndex(e.Path, ".")+1:]+" "); named {
		return e.Path + " " + rest
	}
	return e.Path + ": " + text
}

// refuse goes on from a key's name with the rest of a sentence.
func refuse(path, format string, args ...any) error {
	return &Error{path, fmt.Errorf("%s "+format, append([]any{path[strings.LastIndex(path, ".")+1:]}, args...)...)}
}

// under puts a path before that of an error, if there is an error.
func under(path string, err error) error {
	if err == nil {
		return nil
	}
	var rest string
	if refusal, ok := errors.AsType[*Error](err); ok {
		rest, err = refusal.Path, refusal.Err
	} else if fault, ok := errors.AsType[*pipefile.KeyError](err); ok {
		rest, err = strings.Join(fault.Keys, "."), fault.Err
	}
	if path != "" && rest != "" {
		path += "."
	}
	return &Error{path + rest, err}
}
