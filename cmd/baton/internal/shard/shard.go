// Package shard parts a job among processes that know nothing of each other.
package shard

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const maxCount = 1_000_000

// A Share is one of Count, counted from 0. The zero Share is the whole job.
type Share struct{ Index, Count int }

// UnmarshalText reads I/N.
func (s *Share) UnmarshalText(text []byte) error {
	left, right, _ := strings.Cut(string(text), "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(left))
	count, countErr := strconv.Atoi(strings.TrimSpace(right))
	switch {
	case indexErr != nil || countErr != nil || count < 1 || count > maxCount:
		return fmt.Errorf("%q is not a share such as 0/4, which is the first of four; there may be %d", text, maxCount)
	case index < 0 || index >= count:
		return fmt.Errorf("shares are counted from 0, so those of %d are 0/%[1]d to %d/%[1]d", count, count-1)
	}
	*s = Share{index, count}
	return nil
}

func (s Share) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Whole reports whether there is no other share.
func (s Share) Whole() bool { return s.Count <= 1 }

// Of returns the share's part of so many items. Neighbouring shares have neighbouring parts, so their
// outputs join up in order.
func (s Share) Of(items int) (first, end int) {
	if s.Whole() {
		return 0, items
	}
	return items * s.Index / s.Count, items * (s.Index + 1) / s.Count
}

// ErrTaken is wrapped by the refusal of an output that another share writes.
var ErrTaken = errors.New("give each share a name of its own")

// Claim refuses an output that another of so many shares has claimed. The claim is a hidden file beside
// the output. It stays, because a scheduler may start one share long after another has ended.
func (s Share) Claim(output string) error {
	if s.Whole() || output == "" {
		return nil
	}
	claim := filepath.Join(filepath.Dir(output), "."+filepath.Base(output)+".shard")
	file, err := os.OpenFile(claim, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_, err = file.WriteString(s.String())
		return errors.Join(err, file.Close())
	}
	if !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot write %s: %w", output, errors.Unwrap(err))
	}
	text, err := os.ReadFile(claim)
	var owner Share
	switch {
	case err != nil:
		return err
	case owner.UnmarshalText(text) != nil: // it is being written
		return fmt.Errorf("another share writes %s: %w, or remove %s", output, ErrTaken, claim)
	case owner.Count != s.Count: // an earlier job
		return os.WriteFile(claim, []byte(s.String()), 0o666)
	case owner != s:
		return fmt.Errorf("share %v writes %s: %w, or remove %s", owner, output, ErrTaken, claim)
	}
	return nil
}
