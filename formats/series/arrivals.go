package series

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/natural"
	"github.com/pixelbaton/baton/messages"
)

const (
	// maxGap is the most numbers in a row that are each reported as missing.
	maxGap = 10_000

	// A number from leastTime on is a date or a time, and skips as it likes.
	leastTime = 100_000_000

	// settling is how long a series that has just begun is given to show a lower number.
	settling = 2 * time.Second

	// fresh is how long one look at the folder serves for giving up on numbers.
	fresh = 50 * time.Millisecond
)

// An arrival is a file, its number, and when it was first seen.
type arrival struct {
	file   string
	number int
	seen   time.Time
}

func compareArrivals(x, y arrival) int {
	return cmp.Or(cmp.Compare(x.number, y.number), natural.Compare(filepath.Base(x.file), filepath.Base(y.file)))
}

// arrivals gives the files that are named alike in the order of their numbers, whenever they appear.
type arrivals struct {
	folder, prefix, suffix, root string
	timeout                      time.Duration

	// known has the names that were there when the folder was last looked at, or were given up on.
	known  map[string]bool
	looked time.Time

	// last is the file last given, and ahead are those after it.
	last  arrival
	ahead []arrival

	// behind are those that came when their place had been passed. They are given at the end.
	behind []string
	ended  bool
}

func (a *arrivals) clone() *arrivals {
	c := *a
	c.known, c.ahead, c.behind = maps.Clone(a.known), slices.Clone(a.ahead), slices.Clone(a.behind)
	return &c
}

// arrivalOf reports whether a name is one of the series.
func (a *arrivals) arrivalOf(name string, seen time.Time) (arrival, bool) {
	prefix, digits, suffix := numbered(name)
	number, _ := strconv.Atoi(digits) // the greatest int, if it is too large
	return arrival{filepath.Join(a.folder, name), number, seen}, prefix == a.prefix && suffix == a.suffix
}

// look returns the files of the series that are new.
func (a *arrivals) look() (found []arrival) {
	files, _ := list(a.folder, a.root, func(name string) bool { // a folder that has gone has none
		_, alike := a.arrivalOf(name, time.Time{})
		return alike && !a.known[name]
	})
	a.looked = time.Now()
	for _, file := range files {
		next, _ := a.arrivalOf(filepath.Base(file), a.looked)
		found, a.known[filepath.Base(file)] = append(found, next), true
	}
	return found
}

func (a *arrivals) add(found []arrival) {
	for _, next := range found {
		if compareArrivals(next, a.last) > 0 {
			a.ahead = append(a.ahead, next)
		} else {
			a.behind = append(a.behind, next.file)
		}
	}
	if len(found) > 0 {
		slices.SortFunc(a.ahead, compareArrivals)
	}
}

// follow returns the arrivals of the series of the last file, and the files before the first gap in it.
func (in *inputs) follow(ctx context.Context, files []string) (*arrivals, []string) {
	folder, name := filepath.Split(files[len(files)-1])
	a := &arrivals{folder: filepath.Clean(folder), root: in.options.Root, timeout: in.options.Follow, known: map[string]bool{}}
	a.prefix, _, a.suffix = numbered(name)
	var given []arrival // the last of the files, as far back as they are of the series
	now := time.Now()
	for _, file := range files {
		if next, alike := a.arrivalOf(filepath.Base(file), now); alike && filepath.Dir(file) == a.folder {
			next.file, a.known[filepath.Base(file)] = file, true
			given = append(given, next)
		} else {
			given = nil
		}
	}
	final := given[len(given)-1]
	a.last, a.ahead = given[0], slices.Clone(given)
	a.add(a.look())
	if a.last.number = -1; a.behind == nil {
		a.settle(ctx)
	} else {
		in.warnings = append(in.warnings, title(a.behind)+" is not read: it is numbered below the first input")
		a.behind = nil
	}
	files = append(slices.Clip(files[:len(files)-len(given)]), a.take().file)
	for len(a.ahead) > 0 && a.gap() == 0 && compareArrivals(a.ahead[0], final) <= 0 {
		files = append(files, a.take().file)
	}
	return a, files
}

// settle waits a moment for the numbers below a first file that is new, so that they come first.
func (a *arrivals) settle(ctx context.Context) {
	info, err := input.Stat(a.ahead[0].file, a.root)
	if err != nil {
		return
	}
	_, _ = input.Wait(ctx, min(a.timeout, settling, settling-time.Since(info.ModTime())), func() bool { // the caller asks the context
		a.add(a.look())
		return a.ahead[0].number <= 1
	})
}

// gap counts the numbers between the last file and the first ahead.
func (a *arrivals) gap() int {
	if a.last.number >= leastTime {
		return 0
	}
	return max(a.ahead[0].number-a.last.number-1, 0)
}

func (a *arrivals) take() page {
	a.last, a.ahead = a.ahead[0], a.ahead[1:]
	return page{file: a.last.file}
}

// skip gives up on the next number, or on all before the first ahead if they are very many.
func (a *arrivals) skip() page {
	_, digits, _ := numbered(filepath.Base(a.last.file))
	name := fmt.Sprintf("%s%0*d%s", a.prefix, len(digits), a.last.number+1, a.suffix)
	lost, what := filepath.Join(a.folder, name), "it"
	if gap := a.gap(); gap > maxGap {
		a.last.number, what = a.last.number+gap-1, fmt.Sprintf("it and the %d files after it", gap-1)
	}
	a.last.file, a.last.number, a.known[name] = lost, a.last.number+1, true
	return page{file: lost, err: fmt.Errorf("%w: %s: %s did not appear within %v, though %s did", messages.ErrMissing, lost, what, a.timeout, a.ahead[0].file)}
}

// overdue reports whether the files on both sides of a gap have been there for the whole timeout.
func (a *arrivals) overdue() bool {
	return len(a.ahead) > 0 && min(time.Since(a.ahead[0].seen), time.Since(a.last.seen)) >= a.timeout
}

// await returns the next file, or the error of one that did not come, or else io.EOF. It returns none
// of these if the last file has grown.
func (a *arrivals) await(ctx context.Context, grown func() bool) (page, error) {
	follows := func() bool { return len(a.ahead) > 0 && a.gap() == 0 }
	hasGrown := false
	ready := func() bool {
		if !follows() && (!a.overdue() || time.Since(a.looked) > fresh) {
			a.add(a.look())
		}
		hasGrown = grown() // after the look, since a writer finishes a file before it starts the next
		return hasGrown || follows() || a.overdue() || a.ended && len(a.ahead) == 0
	}
	_, err := input.Wait(ctx, a.timeout, ready)
	for err == nil && !hasGrown && !follows() && len(a.ahead) > 0 && !a.overdue() { // a gap that opened during the wait
		_, err = input.Wait(ctx, a.timeout, ready)
	}
	switch {
	case err != nil || hasGrown:
		return page{}, err
	case follows():
		return a.take(), nil
	case len(a.ahead) > 0:
		return a.skip(), nil
	case len(a.behind) > 0:
		late := a.behind[0]
		a.behind, a.ended = a.behind[1:], true
		return page{file: late}, nil
	}
	return page{}, io.EOF
}
