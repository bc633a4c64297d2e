package frames

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/internal/printable"
)

// A Console is where lines and notices go, round a progress bar if there is one.
type Console struct {
	stdout, stderr io.Writer

	mutex    sync.Mutex
	progress *mpb.Progress // while a bar is shown

	// notes has a mutex of its own, since printing may wait for ever.
	notesMutex sync.Mutex
	notes      []summary.Note
}

// NewConsole writes results to stdout and all else to stderr.
func NewConsole(stdout, stderr io.Writer) *Console {
	return &Console{stdout: stdout, stderr: stderr}
}

// Notify prints a notice. Any goroutine may call it.
func (c *Console) Notify(notice string) {
	c.remember(summary.Note{Time: time.Now().UTC(), Text: notice})
	c.print("baton: " + printable.Text(notice) + "\n")
}

// remember adds to the run's history.
func (c *Console) remember(notes ...summary.Note) {
	const maxNotes = 1000
	c.notesMutex.Lock()
	defer c.notesMutex.Unlock()
	c.notes = append(c.notes, notes...)
	c.notes = c.notes[max(len(c.notes)-maxNotes, 0):]
}

func (c *Console) remembered() []summary.Note {
	c.notesMutex.Lock()
	defer c.notesMutex.Unlock()
	return append([]summary.Note{}, c.notes...)
}

// print writes to stderr, where a failure has nowhere to be reported.
func (c *Console) print(text string) {
	_, _ = aboveBar{c, c.stderr}.Write([]byte(text))
}

// results returns stdout, which must keep clear of the bar if it is the terminal too.
func (c *Console) results() io.Writer {
	if isTerminal(c.stdout) {
		return aboveBar{c, c.stdout}
	}
	return c.stdout
}

type aboveBar struct {
	*Console
	out io.Writer
}

func (a aboveBar) Write(text []byte) (int, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.progress != nil {
		return a.progress.Write(text)
	}
	return a.out.Write(text)
}

func isTerminal(out io.Writer) bool {
	_, terminal := terminalWidth(out)
	return terminal
}

// terminalWidth gives 0 for a terminal that does not know it.
func terminalWidth(out io.Writer) (width int, terminal bool) {
	if wrapper, ok := out.(interface{ Unwrap() io.Writer }); ok {
		out = wrapper.Unwrap()
	}
	file, ok := out.(*os.File)
	if !ok {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

// showProgress shows a bar on a terminal, until stop. With no total it shows a count. The bar reads
// done when it is drawn, since telling it of each frame would cost more than printing the frame.
func (c *Console) showProgress(done *atomic.Int64, total int) (stop func()) {
	const lineWidth = 64
	width, terminal := terminalWidth(c.stderr)
	if !terminal {
		return func() {}
	}
	style := mpb.BarFillerBuilder(mpb.SpinnerStyle().PositionLeft())
	if total > 0 {
		style = mpb.BarStyle()
	}
	filler := style.Build()
	count := decor.Any(func(decor.Statistics) string {
		if total == 0 {
			return fmt.Sprintf("%s frames ", spell.Number(done.Load()))
		}
		return fmt.Sprintf("%s of %s frames ", spell.Number(done.Load()), spell.Number(total))
	})
	progress := mpb.New(mpb.WithOutput(c.stderr), mpb.ForceTTY(), mpb.WithAutoRefresh(), mpb.WithWidth(min(cmp.Or(width, lineWidth), lineWidth)))
	bar, err := progress.Add(0, mpb.BarFillerFunc(func(out io.Writer, state decor.Statistics) error {
		state.Total, state.Current = int64(total), done.Load()
		return filler.Fill(out, state)
	}), mpb.PrependDecorators(count))
	if err != nil {
		return progress.Shutdown
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.progress = progress
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		bar.Abort(true)
		progress.Wait()
		c.progress = nil
	}
}
