package frames

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// Keep says which preprocessed frames a results file holds.
type Keep string

// The choices of frames.
const (
	KeepNone Keep = "none"
	KeepHits Keep = "hits"
	KeepAll  Keep = "all"
)

// Results describe a NeXus file of results.
type Results struct {
	Path       string
	Keep       Keep
	Bitshuffle bool

	// Inputs are never overwritten. Command and Graph are recorded.
	Inputs, Command []string
	Graph           []modules.Module
}

type resultsFile struct {
	writer   *nexus.Writer
	keep     Keep
	profiles bool
	geometry detector.Geometry

	// used is the geometry of the last origin.
	last Origin
	used frame.Geometry
}

func newResultsFile(results Results, title string, profiles bool) (*resultsFile, error) {
	settings, err := settingsOf(results.Graph)
	if err != nil {
		return nil, err
	}
	options := nexus.Options{
		Inputs: results.Inputs, Title: title, Command: shellLine(results.Command), Settings: settings, Bitshuffle: results.Bitshuffle,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		options.Version = build.Main.Version
	}
	writer, err := nexus.Create(results.Path, options)
	return &resultsFile{writer: writer, keep: results.Keep, profiles: profiles, geometry: geometryOf(results.Graph)}, err
}

// shellLine quotes arguments so that a shell would read them back.
func shellLine(args []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,:/=+"
	quoted := slices.Clone(args)
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// settingsOf writes a graph as TOML, with defaults spelled out, since a later version's may differ.
func settingsOf(graph []modules.Module) (string, error) {
	var text strings.Builder
	for _, module := range graph {
		module = modules.AsNode(module).Module
		settings := reflect.Indirect(reflect.ValueOf(module))
		if _, forReport := module.(profileIfPlaced); forReport || settings.Kind() != reflect.Struct {
			continue
		}
		table, err := toml.Marshal(map[string][]any{strings.ToLower(settings.Type().Name()): {withDefaults(settings)}})
		if err != nil {
			return "", fmt.Errorf("cannot record the settings: %w", err)
		}
		text.Write(append(table, '\n'))
	}
	return text.String(), nil
}

func withDefaults(settings reflect.Value) any {
	filled := reflect.New(settings.Type()).Elem()
	filled.Set(settings)
	for i := range filled.NumField() {
		field, text := filled.Field(i), filled.Type().Field(i).Tag.Get("default")
		if text == "" || !field.CanSet() || !field.IsZero() {
			continue
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil && (field.CanInt() || field.CanFloat()) {
			field.Set(reflect.ValueOf(number).Convert(field.Type()))
		} else if field.Kind() == reflect.String {
			field.SetString(text)
		}
	}
	return filled.Interface()
}

// geometryUsed applies the overrides, and gives the figures of the central panel. Tilts are left out.
func (f *resultsFile) geometryUsed(o Origin) frame.Geometry {
	if o.File = ""; o != f.last {
		f.last, f.used = o, o.Geometry
		if setup := o.place(f.geometry); setup != nil && (f.geometry != detector.Geometry{} || o.Geometry.Distance == 0) {
			f.used = frame.GeometryOf(setup)
		}
	}
	return f.used
}

func (f *resultsFile) add(r *Record) error {
	o := r.Origin
	row := nexus.Frame{Number: r.Frame, Summed: r.Summed, Shot: r.Shot, Status: string(r.Status), Cause: r.Cause, Stats: (*nexus.Stats)(r.Stats), Origin: nexus.Origin{
		Series: o.Series, Channel: o.Channel, File: o.File, Width: o.Size.X, Height: o.Size.Y,
		Geometry: f.geometryUsed(o), MaskFrom: o.MaskFrom, LimitFrom: o.LimitFrom, Limit: o.Limit,
	}}
	if s := r.Spots; s != nil {
		row.Spots = &nexus.Spots{Strong: s.Strong, Hit: s.Hit, Resolution: s.Resolution, List: make([]nexus.Spot, len(s.Spots))}
		for i, spot := range s.Spots {
			row.Spots.List[i] = nexus.Spot(spot)
		}
	}
	if p := r.Profile; p != nil && f.profiles {
		row.Profile = &nexus.Profile{Unit: p.Unit, Min: p.Min, Max: p.Max, Sum: p.Sum, Count: p.Count, Mean: make([]float64, len(p.Sum))}
		for i, sum := range p.Sum {
			row.Profile.Mean[i] = float64(sum) / p.Weight[i]
		}
	}
	for _, sum := range r.Regions {
		row.Regions = append(row.Regions, nexus.Region{
			Name: sum.Region.Label(), Sum: sum.Sum, Count: sum.Count, Saturated: sum.Saturated, Max: sum.Max, X: sum.X, Y: sum.Y,
		})
	}
	if f.keep == KeepAll || f.keep == KeepHits && r.Spots != nil && r.Spots.Hit {
		row.Pixels = r.Pixels
	}
	return f.writer.Add(row)
}

func (f *resultsFile) close() error { return f.writer.Close() }
