package kept

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/pixelbaton/baton/internal/h5file"
)

// The caller waits once so many bytes, or so many results, are not yet in a commit.
const maxWaitingBytes, maxWaitingReports = 512 << 20, 8192

// A commit writes its files' headers again, and the next waits this long for each of their bytes.
// That is about a tenth of a second, and bounds the headers at 125 kB a second.
const pausePerByte = 8 * time.Microsecond

// A file is a master or a data file.
type file interface {
	// take runs under the keeper's lock, and gives what completes the snapshot outside it.
	take() func() commit
}

// A commit is one file's part in one.
type commit struct {
	path     string
	writer   *h5file.Writer
	snapshot *h5file.Snapshot
	err      error

	// isMaster puts it after the data files that it refers to. last closes the file.
	isMaster, last bool

	// after, if set, follows once readers can see the snapshot.
	after func() error
}

func (c *commit) publish(synced bool) error {
	await := c.snapshot.Settle
	if synced {
		await = c.snapshot.Sync
	}
	for _, step := range []func() error{await, c.snapshot.Publish, await} {
		if c.err == nil {
			c.err = step()
		}
	}
	if synced && c.err == nil {
		c.err = syncFolder(filepath.Dir(c.path))
	}
	if c.err != nil || c.after == nil {
		return cannotWrite(c.path, c.err)
	}
	return c.after()
}

// syncFolder makes the names of new files last.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = folder.Sync() // which not every file system can
	return folder.Close()
}

// A committer's fields are guarded by the keeper's lock.
type committer struct {
	room *sync.Cond

	files   []file
	bytes   int
	reports []func() error

	// err ends the keeping. What was added before it is still committed, unless a commit has failed.
	err     error
	closing bool

	woken, done chan struct{}

	// synced has each commit wait for the disk itself, which takes half as much a second as the system's cache.
	synced bool
}

func (c *committer) start(lock sync.Locker, abort func(error)) {
	c.room, c.woken, c.done = sync.NewCond(lock), make(chan struct{}, 1), make(chan struct{})
	go c.run(abort)
}

func (c *committer) stop() error {
	c.room.L.Lock()
	c.closing = true
	c.room.L.Unlock()
	c.wake()
	<-c.done
	return c.err
}

func (c *committer) wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

func (c *committer) changed(f file, bytes int) {
	if c.bytes += bytes; !slices.Contains(c.files, f) {
		c.files = append(c.files, f)
	}
	c.wake()
}

// full also bounds the open files, since every frame may need a master of its own.
func (c *committer) full() bool {
	const maxFiles = 128
	return c.bytes >= maxWaitingBytes || len(c.reports) >= maxWaitingReports || len(c.files) >= maxFiles
}

// awaitRoom lets a slow disk slow the reading.
func (c *committer) awaitRoom() {
	for c.full() && c.err == nil {
		c.room.Wait()
	}
}

func (c *committer) run(abort func(error)) {
	defer close(c.done)
	due := time.NewTimer(0)
	defer due.Stop()
	var broken, unheard error
	for rested, closing := false, false; !closing; {
		select {
		case <-c.woken:
		case <-due.C:
			rested = true
		}
		c.room.L.Lock()
		if closing = c.closing; c.files != nil && !rested && !closing && !c.full() {
			c.room.L.Unlock()
			continue
		}
		snapshots, reports := c.take()
		c.room.L.Unlock()
		commits := prepare(snapshots)
		if commits != nil {
			rested = false
			due.Reset(pauseAfter(commits))
		}
		broken = publish(commits, c.synced, broken)
		for i := 0; i < len(reports) && broken == nil && unheard == nil; i++ {
			unheard = reports[i]()
		}
		c.room.L.Lock()
		c.err = cmp.Or(broken, c.err, unheard)
		c.room.Broadcast()
		c.room.L.Unlock()
		if err := cmp.Or(broken, unheard); err != nil && abort != nil {
			abort(err)
		}
	}
}

func (c *committer) take() (snapshots []func() commit, reports []func() error) {
	for _, f := range c.files {
		snapshots = append(snapshots, f.take())
	}
	reports = c.reports
	c.files, c.bytes, c.reports = nil, 0, nil
	c.room.Broadcast()
	return snapshots, reports
}

func prepare(snapshots []func() commit) (commits []commit) {
	var masters []commit
	for _, snapshot := range snapshots {
		if c := snapshot(); c.isMaster {
			masters = append(masters, c)
		} else {
			commits = append(commits, c)
		}
	}
	return append(commits, masters...)
}

func pauseAfter(commits []commit) (pause time.Duration) {
	for _, c := range commits {
		pause = max(pause, time.Duration(c.snapshot.Headers)*pausePerByte)
	}
	return pause
}

// publish shows readers nothing after a failure, so that no master names a frame that its data file lacks.
func publish(commits []commit, synced bool, broken error) error {
	for i := range commits {
		c := &commits[i]
		if broken == nil {
			broken = c.publish(synced)
		}
		if c.last {
			broken = cmp.Or(broken, cannotWrite(c.path, c.writer.Abandon()))
		}
	}
	return broken
}
