package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// digestKey is what a module has beside its settings if some of them name files.
type digestKey struct {
	Digest string `toml:"digest" help:"Identifies the content of its files. A patch that repeats it keeps the files in use, and any other reads those that it names anew, under the root."`
}

// fileFields returns a module's settings that name a dark, a flat or a background.
func fileFields(module modules.Module) (fields []field[any]) {
	for _, f := range fieldsOf[*pixelmap.Map](module) {
		fields = append(fields, field[any](f))
	}
	for _, f := range fieldsOf[*curve.Curve](module) {
		fields = append(fields, field[any](f))
	}
	return fields
}

// filesDigest is nil if the module has no file in use.
func filesDigest(module modules.Module) any {
	contents := map[string]any{}
	keyOf := func(values []float64) any { return messages.KeyOf(kernels.AsBytes(values)) }
	for _, f := range fileFields(module) {
		file, _ := f.get(module)
		if m, _ := file.(*pixelmap.Map); m != nil {
			width, _ := m.Size()
			contents[f.path()] = []any{width, m.Table().Key()}
		} else if c, _ := file.(*curve.Curve); c != nil {
			contents[f.path()] = []any{c.Unit, keyOf(c.X), keyOf(c.Y), keyOf(c.Error)}
		}
	}
	if len(contents) == 0 {
		return nil
	}
	return digestOf(contents)
}

// rereadFiles makes a change of each file in use that a patch names without the digest, and returns their paths.
// It takes the digest out of the patch.
func rereadFiles(module modules.Module, patch, shown table) (paths []string) {
	fields, keeps := fileFields(module), repeatsDigest(patch, shown)
	if fields != nil {
		delete(patch, "digest")
	}
	for _, f := range fields {
		given, key := f.holder(patch)
		if inUse, _ := f.holder(shown); !keeps && given[key] != nil && same(given[key], inUse[key]) {
			delete(inUse, key)
			paths = append(paths, f.path())
		}
	}
	return paths
}

// followCorrections gives the hidden modules those that a patch gives another, if they had the same.
func (s *Set) followCorrections(old, patched modules.Module) {
	for _, changed := range fieldsOf[detector.Corrections](old) {
		was, _ := changed.get(old)
		now, _ := changed.get(patched)
		for i := range s.Graph {
			for _, f := range fieldsOf[detector.Corrections](s.module(i)) {
				if own, _ := f.get(s.module(i)); isHidden(s.module(i)) && own == was {
					s.setModule(i, f.set(s.module(i), now))
				}
			}
		}
	}
}

// corrections returns those of each node, by their path in the document.
func (s Set) corrections() map[string]detector.Corrections {
	all := map[string]detector.Corrections{}
	for key, i := range s.nodes() {
		for _, f := range fieldsOf[detector.Corrections](s.module(i)) {
			all[key+"."+f.path()], _ = f.get(s.module(i))
		}
	}
	return all
}

// monitorNames returns those that the source is asked for, if a run starts with the set.
func (s Set) monitorNames() []string {
	names := map[string]bool{}
	for _, c := range s.corrections() {
		names[c.MonitorName()] = true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}

// checkMonitors refuses a new one that the frames would lack. The latest may be nil.
func checkMonitors(old, next Set, read []string, latest *messages.Image) error {
	was, now := old.corrections(), next.corrections()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		switch c := now[path]; {
		case c.Monitor == was[path].Monitor:
		case c.MonitorName() != "" && !slices.Contains(read, c.Monitor):
			choices := strings.Join(slices.Concat(read, []string{detector.MonitorExposure}), ", ")
			return refuse(path+".monitor", "cannot be %q, which this run does not read from its input: give %s or a number, or start one with --monitor", c.Monitor, choices)
		case strings.EqualFold(c.Monitor, detector.MonitorExposure) && latest != nil && !hasExposure(latest):
			return refuse(path+".monitor", "cannot be %s, since the input gives none for the latest frames", c.Monitor)
		}
	}
	return nil
}

func hasExposure(frames *messages.Image) bool {
	meta, _ := frames.Meta.(*frame.Meta)
	return meta != nil && slices.ContainsFunc(meta.Shots, func(shot frame.Shot) bool { return shot.Exposure != 0 })
}
