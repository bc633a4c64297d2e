package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels"
)

// A transcript can be read while a command writes it.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

// A launch is a command that runs in this process.
type launch struct {
	*testing.T
	stdout, stderr transcript
	interrupt      func()
	status         func() int // waits for the end
}

func launchBaton(t *testing.T, args ...string) *launch {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	statuses := make(chan int, 1)
	l := &launch{T: t, interrupt: cancel, status: sync.OnceValue(func() int { return <-statuses })}
	go func() { statuses <- run(&environment{ctx: ctx, stdout: &l.stdout, stderr: &l.stderr}, args) }()
	t.Cleanup(func() { l.status() })
	return l
}

// ends waits for an exit status, and looks for texts on stderr.
func (l *launch) ends(status int, notices ...string) *launch {
	l.Helper()
	if got := l.status(); got != status {
		l.Fatalf("exit status %d, want %d\n%s", got, status, &l.stderr)
	}
	for _, notice := range notices {
		if !strings.Contains(l.stderr.String(), notice) {
			l.Errorf("stderr lacks %q:\n%s", notice, &l.stderr)
		}
	}
	return l
}

// after waits for a notice, and returns the rest of its line.
func (l *launch) after(notice string) string {
	l.Helper()
	var rest string
	l.await(notice, func() (found bool) {
		_, rest, found = strings.Cut(l.stderr.String(), notice)
		return found
	})
	rest, _, _ = strings.Cut(rest, "\n")
	return rest
}

func (l *launch) await(what string, condition func() bool) {
	l.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("waited in vain for %s\n%s", what, &l.stderr)
		}
	}
}

type frameLine = map[string]any

func (l *launch) lines() (lines []frameLine) {
	l.Helper()
	for text := range strings.Lines(l.stdout.String()) {
		var line frameLine
		if err := json.Unmarshal([]byte(text), &line); err != nil || !strings.HasSuffix(text, "\n") {
			l.Fatalf("%q is no whole JSON line: %v", text, err)
		}
		lines = append(lines, line)
	}
	return lines
}

// expectFrames compares the keys that are wanted, but for the manifest's count of valid pixels.
func expectFrames(t *testing.T, got, want []frameLine) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d lines, want %d: %v", len(got), len(want), got)
	}
	for i := range want {
		for key, value := range want[i] {
			if have, present := got[i][key]; key != "valid" && (!present || have != value) {
				t.Errorf("line %d: %s is %v, want %v", i, key, have, value)
			}
		}
	}
}

// A corpusEntry is a file of the public corpus, with the results of independent tools.
type corpusEntry struct {
	File     string
	Expected struct {
		Rows, Columns int
		Cases         []struct {
			Case   string
			Limit  int
			Frames []frameLine
		}
		Spots map[string]struct {
			Strong float64 `json:"strong_pixels"`
			CRC32  string
		}
	}
}

// detectorCorpus returns the entry of a file, whose File is then a path that can be opened.
func detectorCorpus(t *testing.T, name string) corpusEntry {
	t.Helper()
	folder := corpus.Path(t, "detector")
	var manifest struct{ Files []corpusEntry }
	text, err := os.ReadFile(filepath.Join(folder, "manifest.json"))
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	for _, entry := range manifest.Files {
		if entry.File == name && err == nil {
			entry.File = filepath.Join(folder, name)
			return entry
		}
	}
	t.Fatalf("the manifest lacks %s: %v", name, err)
	return corpusEntry{}
}

// onEachBackend runs a test on the first device of each back end.
func onEachBackend(t *testing.T, test func(t *testing.T, device string)) {
	for _, backend := range baton.Backends() {
		t.Run(string(backend.Name), func(t *testing.T) {
			if backend.Err != nil {
				t.Skip(backend.Err)
			}
			device := string(backend.Name)
			if backend.Name != kernels.CPU {
				device += ":0"
			}
			test(t, device)
		})
	}
}

// startPython runs a script with the first Python that has a module, until the test ends.
func startPython(t *testing.T, module, script string, args ...string) *bufio.Scanner {
	t.Helper()
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import "+module).Run() != nil {
			continue
		}
		command := exec.CommandContext(t.Context(), python, append([]string{"-c", script}, args...)...)
		output, input := io.Pipe()
		command.Stdout, command.Stderr = input, os.Stderr
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		go func() { input.CloseWithError(command.Wait()) }()
		t.Cleanup(func() { _, _ = io.Copy(io.Discard, output) })
		return bufio.NewScanner(output)
	}
	t.Skipf("no Python has the module %s", module)
	return nil
}

// manualScript returns the Python example of a page of the manual.
func manualScript(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	_, script, found := strings.Cut(string(text), "```python\n")
	if !found {
		t.Fatalf("%s has no Python: %v", page, err)
	}
	script, _, _ = strings.Cut(script, "```")
	return script
}

func freeLoopbackAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return "tcp://" + listener.Addr().String()
}
