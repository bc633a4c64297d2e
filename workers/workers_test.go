package workers

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// counting writes run.h5 in a new current folder. Each plane of 4×4 pixels holds its own number.
func counting(t *testing.T, frames int, channels ...string) *series.Source {
	t.Helper()
	t.Chdir(t.TempDir())
	file, err := h5file.Create("run.h5")
	if err != nil {
		t.Skip(err)
	}
	file.Group("/entry", "NXentry")
	file.Group("/entry/data", "NXdata")
	row := []uint64{4, 4}
	if channels != nil {
		row = []uint64{uint64(len(channels)), 4, 4}
		file.Value("/entry/data/channel", channels)
	}
	var pixels []uint16
	for plane := range frames * max(len(channels), 1) {
		pixels = append(pixels, slices.Repeat([]uint16{uint16(plane)}, 16)...)
	}
	file.Table("/entry/data/data", h5file.Shape{Element: uint16(0), Row: row, ChunkRows: 1}).Append(frames, pixels)
	must(0, file.Close())
	files := must(series.Open(t.Context(), []string{"run.h5"}, series.Options{}))
	t.Cleanup(func() { must(0, files.Close()) })
	return files
}

func serve(t testing.TB, options Options) *Server {
	system := must(baton.Start(baton.WithDevices("cpu")))
	options.Listen = "127.0.0.1:0"
	server := must(Serve(system, options))
	t.Cleanup(func() {
		server.Close()
		must(0, system.Close())
	})
	return server
}

func poolOf(servers ...*Server) (pool Pool) {
	for _, server := range servers {
		pool.Addresses = append(pool.Addresses, server.Address())
	}
	return pool
}

func failure(pool Pool, files *series.Source, graph ...modules.Module) error {
	for _, err := range pool.Stream(context.Background(), files, graph...) {
		if err != nil {
			return err
		}
	}
	return nil
}

func mentions(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

func TestEachChannelOfEachFrameComesOnceAndInOrder(t *testing.T) {
	channels := []string{"low", "high"}
	files, plane := must(counting(t, 300, channels...).Range(5, 290)), 10
	for result, err := range poolOf(serve(t, Options{}), serve(t, Options{})).Stream(t.Context(), files, detector.Preprocess{}) {
		must(0, err)
		if stats, _ := baton.Value[detector.Stats](result); result.Frame != plane/2 || stats.Sum != int64(16*plane) || result.Name != "run.h5" {
			t.Fatalf("plane %d gave frame %d of %s, with %+v: %v", plane, result.Frame, result.Name, stats, result.Err)
		}
		plane++
	}
	if plane != 2*290 {
		t.Errorf("the results end before plane %d", plane)
	}
}

// Corner is a module of a program's own, which measures the first pixel.
type Corner struct {
	Add int32 `toml:"add"`
}

type cornerValue struct{ Pixel int32 }

func (Corner) Output(inputs []modules.Image) (modules.Image, error) {
	return modules.Image{Frames: inputs[0].Frames}, nil
}

func (c Corner) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	result := step.Result(4*int64(in.Frames), func(data []byte) (reading modules.Reading) {
		for _, pixel := range kernels.View[int32](data)[:in.Frames] {
			reading.Values = append(reading.Values, cornerValue{pixel + c.Add})
		}
		return reading
	})
	step.Launch(&kernels.Kernel{Go: func(call kernels.Call) error {
		for frame := range int64(in.Frames) {
			copy(call.Buffers[1][4*frame:][:4], call.Buffers[0][frame*in.FrameStride():])
		}
		return nil
	}}, nil, in, result)
	return nil
}

func TestAProgramsOwnModule(t *testing.T) {
	files, graph := counting(t, 40), []modules.Module{detector.Preprocess{}, Corner{Add: 100}}
	ignorant, able := serve(t, Options{}), serve(t, Options{Modules: []modules.Entry{{Module: Corner{}}}})
	err := failure(poolOf(ignorant), files, graph...)
	if mentions(t, err, `"corner"`); !errors.Is(err, ErrNoWorkers) {
		t.Errorf("%v is not ErrNoWorkers", err)
	}
	pool := poolOf(ignorant, able)
	mentions(t, failure(pool, files, graph...), "cornerValue: add one to the pool's Values")
	pool.Values = []any{cornerValue{}}
	var got, want []int32
	for result, err := range pool.Stream(t.Context(), files, graph...) {
		value, _ := baton.Value[cornerValue](must(result, err))
		got, want = append(got, value.Pixel), append(want, int32(100+len(want)))
	}
	if !slices.Equal(got, want) || len(got) != 40 {
		t.Errorf("got %v", got)
	}
}

// Marks is a module that declares its result.
type Marks struct {
	Corner `toml:"-"`
}

type (
	mark struct {
		Basis  [2][2]float32 `result:"basis"`
		hidden int32
	}
	marked struct {
		Label string `result:"label"`
		Marks []mark `result:"marks"`
		None  []mark `result:"none"`
	}
)

func (Marks) Results() []modules.Result { return []modules.Result{{Value: marked{}}} }

func (Marks) Plan(step *modules.Step) error {
	frames := step.Inputs[0].Frames
	step.Result(0, func([]byte) modules.Reading { return modules.Reading{Values: slices.Repeat([]any{twoMarks}, frames)} })
	return nil
}

var twoMarks = marked{Label: "é", Marks: []mark{{[2][2]float32{{1, 2}, {3, 4}}, 5}, {hidden: 6}}}

func TestADeclaredResultArrivesWithItsNodeAndNoRegistration(t *testing.T) {
	files := counting(t, 5)
	pool := poolOf(serve(t, Options{Modules: []modules.Entry{{Module: Marks{}}}}))
	frames := 0
	for result, err := range pool.Stream(t.Context(), files, detector.Preprocess{}, Marks{}, modules.Node{Name: "again", Module: Marks{}}, Marks{}) {
		got := must(result, err).Measurements()
		want := []baton.Measurement{{Node: "marks", Value: twoMarks}, {Node: "again", Value: twoMarks}, {Node: "marks2", Value: twoMarks}}
		if frames++; len(got) != 4 || got[0].Node != "preprocess" || !reflect.DeepEqual(got[1:], want) {
			t.Fatalf("got %+v, %v", got, result.Err)
		}
	}
	if frames != 5 {
		t.Errorf("%d frames", frames)
	}
}

func TestRecordsOfAnotherVersionAreRefused(t *testing.T) {
	theirs := must(declaredTypes([]modules.Module{Marks{}}))
	packed := must(theirs.pack(baton.Measurement{Node: "marks", Value: twoMarks}))
	type marked struct { // as long as theirs, in another order
		Label       string
		Marks, None []struct {
			_     int32
			Basis [2][2]float32
		}
	}
	_, err := valueTypes{{"marks", packed.Type}: declaredType(reflect.TypeFor[marked]())}.unpack(packed)
	mentions(t, err, "has other fields")
}

func TestAWorkerRefusesAnotherDataSet(t *testing.T) {
	files := counting(t, 4)
	server := serve(t, Options{})
	// The file has lost a frame since the coordinator opened it.
	must(0, os.Rename("run.h5", "old.h5"))
	folder := must(os.Getwd())
	counting(t, 3)
	must(0, os.Rename("run.h5", folder+"/run.h5"))
	t.Chdir(folder)
	mentions(t, failure(poolOf(server), files, detector.Preprocess{}), "it sees another data set: 3 items")

	j := must(newJob([]modules.Module{detector.Preprocess{}}, 4, []string{folder + "/run.h5"}))
	must(0, j.checkFiles(folder))
	must(0, os.Chtimes("run.h5", time.Time{}, time.Unix(86400, 0)))
	mentions(t, j.checkFiles(folder), "changed 1970-01-02")
	must(0, os.Remove("run.h5"))
	mentions(t, j.checkFiles(folder), "no such file")
}

func TestSumsEndInAShortGroup(t *testing.T) {
	files := must(counting(t, 102, "low", "high").Range(2, 0))
	var got, want []int64
	for result, err := range poolOf(serve(t, Options{}), serve(t, Options{})).Stream(t.Context(), files, detector.Preprocess{Sum: 3}) {
		stats, _ := baton.Value[detector.Stats](must(result, err))
		got = append(got, int64(result.Frame), int64(result.Reduced), stats.Sum)
	}
	for first := int64(2); first < 101; first += 3 {
		want = append(want, first, 3, 16*(6*first+6), first, 3, 16*(6*first+9))
	}
	if want = append(want, 101, 1, 16*202, 101, 1, 16*203); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type inOrder struct{ Corner }

func (inOrder) Traits() modules.Traits { return modules.Traits{Ordered: true} }

func TestAModuleWithStateIsRefused(t *testing.T) {
	mentions(t, failure(poolOf(serve(t, Options{})), counting(t, 4), detector.Preprocess{}, inOrder{}), "needs every frame in order")
}

func TestJobsLeaveNoGoroutines(t *testing.T) {
	files, pool := counting(t, 200), poolOf(serve(t, Options{}))
	const jobs = 12
	must(0, failure(pool, files, detector.Preprocess{}))
	before := runtime.NumGoroutine()
	for job := range jobs {
		for result, err := range pool.Stream(t.Context(), files, detector.Preprocess{}) {
			if must(result, err).Frame == 30*job {
				break
			}
		}
	}
	for deadline := time.Now().Add(20 * time.Second); runtime.NumGoroutine() > before; time.Sleep(10 * time.Millisecond) {
		if stacks := make([]byte, 1<<15); time.Now().After(deadline) {
			t.Fatalf("%d goroutines became %d:\n%s", before, runtime.NumGoroutine(), stacks[:runtime.Stack(stacks, true)])
		}
	}
}

func packedResult(values ...any) []byte {
	result := &baton.Result{Name: "run.h5", Device: "cuda:0", Steps: make([]baton.Report, len(values))}
	result.SetValues(values)
	return must(encoding.Marshal([]any{must(packer{worker: "node:7447", setups: &lastSetup{}, types: must(declaredTypes(nil))}.pack(result))}))
}

func FuzzResult(f *testing.F) {
	f.Add(packedResult(detector.Stats{Sum: 7}, detector.CRC32(9)))
	f.Add(packedResult(detector.SpotList{Spots: make([]detector.Spot, 2)}, detector.RadialProfile{Bins: make([]detector.Bin, 2)}))
	types := must(declaredTypes(nil))
	f.Fuzz(func(t *testing.T, item []byte) {
		results, err := unpacker{types, &paths{}, &lastSetup{}}.unpack(item)
		for _, result := range results {
			if values := result.Values(); err != nil || result.Err != nil && values != nil {
				t.Errorf("values %v beside an error", values)
			}
		}
	})
}

func FuzzJob(f *testing.F) {
	j := must(newJob([]modules.Module{detector.Preprocess{}, detector.Spots{}}, 1, nil))
	j.Masks[0], j.Frames = &masks{Own: &mask{Width: 4, Height: 4, Bits: make([]byte, 128)}}, &framesJob{Names: []string{"/absent.h5"}, End: 1}
	f.Add(must(encoding.Marshal(j)))
	server := serve(f, Options{Root: f.TempDir()})
	f.Fuzz(func(t *testing.T, description []byte) {
		task, err := server.open(t.Context(), description)
		if err != nil {
			return
		}
		if task.Close(); task.Items > 0 && task.Fingerprint != "" {
			t.Errorf("an empty root has %d frames", task.Items)
		}
	})
}
