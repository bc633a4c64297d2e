package workers

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// The options are constants, so they cannot be refused. A file's name need not be UTF-8.
var (
	encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode()
	decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
)

// A job is what a coordinator tells its workers. It and a [result] are part of the protocol, so a
// change to either raises the version in actors/cluster/internal/wire.
type job struct {
	// Pipeline is a pipeline file. Masks has what that cannot hold, by the index of the module.
	Pipeline string
	Masks    map[int]*masks

	// Files are those that the job reads, as the coordinator sees them.
	Files []file
	Items int

	// One of these is set.
	Frames *framesJob
	Photos *photosJob

	// These stay with the coordinator.
	fingerprint string
	types       valueTypes
	completer   *completer
}

type file struct {
	_              struct{} `cbor:",toarray"`
	Path           string
	Size, Modified int64
}

func (f file) String() string {
	return fmt.Sprintf("%d bytes, changed %s", f.Size, time.Unix(0, f.Modified).UTC().Format(time.RFC3339Nano))
}

func fileAt(path string) (file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return file{}, err
	}
	return file{Path: path, Size: info.Size(), Modified: info.ModTime().UnixNano()}, nil
}

// newJob leaves out the files that are absent. Their frames will be missing on any worker.
func newJob(graph []modules.Module, items int, files []string) (*job, error) {
	if _, err := modules.NewGraph(1, graph...); err != nil {
		return nil, err
	}
	types, err := declaredTypes(graph)
	if err != nil {
		return nil, err
	}
	j := &job{Items: items, Masks: map[int]*masks{}, types: types}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(files, pipefile.FilesOf(graph))))) {
		if found, err := fileAt(path); err == nil {
			j.Files = append(j.Files, found)
		}
	}
	var registry modules.Registry
	graph = slices.Clone(graph)
	for i, module := range graph {
		node := modules.AsNode(module)
		if modules.TraitsOf(node.Module).Ordered {
			return nil, fmt.Errorf("the module %s needs every frame in order, and each worker sees only some", modules.Entry{Module: node.Module}.Name())
		}
		if pointer, ok := node.Module.(*detector.Preprocess); ok {
			node.Module = *pointer
		}
		if settings, ok := node.Module.(detector.Preprocess); ok {
			j.Masks[i], node.Module = takeMasks(settings)
		}
		graph[i], registry = node, registry.With(modules.Entry{Module: node.Module})
	}
	var text bytes.Buffer
	err = pipefile.Write(&text, graph, registry)
	j.Pipeline = text.String()
	return j, err
}

// graph returns the job's modules on a worker.
func (j *job) graph(registry modules.Registry, root string) ([]modules.Module, error) {
	graph, err := pipefile.ReadUnder(strings.NewReader(j.Pipeline), "/pipeline", registry, root)
	if fault, ok := errors.AsType[*pipefile.Error](err); ok {
		return nil, fmt.Errorf("the pipeline: %w", fault.Err)
	}
	if err != nil {
		return nil, err
	}
	for i, masks := range j.Masks {
		var node modules.Node
		if i >= 0 && i < len(graph) {
			node = modules.AsNode(graph[i])
		}
		settings, ok := node.Module.(detector.Preprocess)
		if !ok || masks == nil {
			return nil, fmt.Errorf("the pipeline: node %d takes no mask", i)
		}
		if node.Module, err = masks.restore(settings); err != nil {
			return nil, err
		}
		graph[i] = node
	}
	return graph, nil
}

// checkFiles refuses a job whose files a worker may not open, or does not see as the coordinator does.
func (j *job) checkFiles(root string) error {
	for _, theirs := range j.Files {
		if err := formats.Confine(theirs.Path, root); err != nil {
			return err
		}
		switch ours, err := fileAt(theirs.Path); {
		case err != nil:
			return fmt.Errorf("it sees another data set: %w", err)
		case ours != theirs:
			return fmt.Errorf("it sees another data set: %s has %v, and at the coordinator %v", ours.Path, ours, theirs)
		}
	}
	return nil
}
