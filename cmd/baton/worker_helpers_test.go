package main

import (
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

// With this variable set, the test binary is baton itself.
const beBaton = "BATON_TEST_AS_COMMAND"

func init() {
	if os.Getenv(beBaton) != "" {
		main()
	}
}

// A child is a command in a process of its own, which the test can kill or freeze.
type child struct {
	*launch
	process *os.Process
	address string // of a worker
}

func startChild(t *testing.T, args ...string) *child {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	c, command := &child{launch: &launch{T: t}}, exec.CommandContext(t.Context(), self, args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), beBaton+"=1"), &c.stdout, &c.stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	c.process, c.status = command.Process, sync.OnceValue(func() int {
		_ = command.Wait() // the status tells
		return command.ProcessState.ExitCode()
	})
	t.Cleanup(func() { c.status() })
	return c
}

func startWorker(t *testing.T, listen string, flags ...string) *child {
	t.Helper()
	c := startChild(t, slices.Concat([]string{"worker", "--device=cpu", "--threads=1", "--listen", listen}, flags)...)
	c.address = c.after("listening on ")
	return c
}

func startWorkers(t *testing.T, count int) (all []*child, flag string) {
	t.Helper()
	var addresses []string
	for range count {
		worker := startWorker(t, "0")
		all, addresses = append(all, worker), append(addresses, worker.address)
	}
	return all, "--workers=" + strings.Join(addresses, ",")
}

func signalAll(signal syscall.Signal, children ...*child) {
	for _, c := range children {
		if err := c.process.Signal(signal); err != nil {
			c.Fatal(err)
		}
	}
}

func (l *launch) awaitResult() {
	l.Helper()
	l.await("a result", func() bool { return l.stdout.String() != "" })
}

// framesBy counts the lines that a worker made.
func (l *launch) framesBy(worker *child) int {
	return strings.Count(l.stdout.String(), `@`+worker.address+`"`)
}

// writeFlats writes square frames of one value each, and returns the lines that they must give.
func writeFlats(t *testing.T, path string, side, frames int) (want []frameLine) {
	t.Helper()
	file, err := h5file.Create(path)
	if err != nil {
		t.Skip(err)
	}
	file.Group("/entry", "NXentry")
	file.Group("/entry/data", "NXdata")
	table := file.Table("/entry/data/data", h5file.Shape{
		Element: uint16(0), Row: []uint64{uint64(side), uint64(side)}, ChunkRows: 1, Filters: []int{hdf5.FilterBitshuffle},
	})
	const values = 13
	var chunks [values][]byte
	var sums [values]string
	for value := range values {
		chunks[value] = bitshuffle.Encode(kernels.AsBytes(slices.Repeat([]uint16{uint16(value)}, side*side)), 2, bitshuffle.LZ4, 0)
		sums[value] = fmt.Sprintf("%08x", crc32.ChecksumIEEE(slices.Repeat([]byte{byte(value), 0, 0, 0}, side*side)))
	}
	for frame := range frames {
		value := frame % values
		table.AppendChunk(chunks[value])
		want = append(want, frameLine{"frame": float64(frame), "status": "ok", "sum": float64(value * side * side), "crc32": sums[value]})
	}
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	return want
}

// manualShell returns the shell example of docs/scaling-out.md that has a text in it. Call it before leaving the package's folder.
func manualShell(t *testing.T, with string) string {
	t.Helper()
	for _, part := range strings.Split(string(contentOf(t, "../../docs/scaling-out.md")), "```sh\n")[1:] {
		if script, _, _ := strings.Cut(part, "```"); strings.Contains(script, with) {
			return script
		}
	}
	t.Fatalf("the manual has no example with %s", with)
	return ""
}

func runShell(t *testing.T, folder, script string, variables ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = folder, append(os.Environ(), variables...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func mustSucceed(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}
