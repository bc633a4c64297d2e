// Package transfer holds the geometry of transfers that all drivers share.
package transfer

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/messages"
)

// Empty reports whether a transfer moves nothing.
func Empty(t messages.Transfer) bool {
	return t.Rows == 0 || t.RowBytes == 0
}

// Check refuses a transfer that reaches outside its buffers.
func Check(t messages.Transfer) error {
	switch {
	case t.Rows < 0 || t.RowBytes < 0:
		return fmt.Errorf("a transfer has %d rows of %d bytes", t.Rows, t.RowBytes)
	case Empty(t):
		return nil
	case t.To.Table != nil:
		return errors.New("a transfer writes to a table")
	}
	return errors.Join(checkSide(t, "source", t.From.Size, t.FromOffset, t.FromPitch),
		checkSide(t, "destination", t.To.Size, t.ToOffset, t.ToPitch))
}

func checkSide(t messages.Transfer, side string, size, offset, pitch int64) error {
	fits := offset >= 0 && offset <= size && t.RowBytes <= size-offset
	if fits && t.Rows > 1 {
		fits = pitch >= t.RowBytes && t.Rows-1 <= (size-offset-t.RowBytes)/pitch
	}
	if fits {
		return nil
	}
	return fmt.Errorf("a transfer of %d rows of %d bytes, at offset %d and pitch %d, does not fit its %s of %d bytes",
		t.Rows, t.RowBytes, offset, pitch, side, size)
}

// Flatten turns rows with no gaps between them into one row, and gives one row a pitch.
func Flatten(t messages.Transfer) messages.Transfer {
	if t.Rows == 1 || (t.FromPitch == t.RowBytes && t.ToPitch == t.RowBytes) {
		t.RowBytes, t.Rows = t.RowBytes*t.Rows, 1
		t.FromPitch, t.ToPitch = t.RowBytes, t.RowBytes
	}
	return t
}

// Source returns the host memory from the first byte that a transfer reads to the last.
func Source(t messages.Transfer) []byte {
	return t.From.Bytes()[t.FromOffset:][:(t.Rows-1)*t.FromPitch+t.RowBytes]
}

// Destination returns the host memory from the first byte that a transfer writes to the last.
func Destination(t messages.Transfer) []byte {
	return t.To.Bytes()[t.ToOffset:][:(t.Rows-1)*t.ToPitch+t.RowBytes]
}

// Copy carries out a transfer from host to host.
func Copy(t messages.Transfer) {
	from, to := Source(t), Destination(t)
	for row := range t.Rows {
		copy(to[row*t.ToPitch:][:t.RowBytes], from[row*t.FromPitch:])
	}
}

// Via splits a transfer into one that packs its rows into a staging area and one that takes them on.
func Via(t messages.Transfer, staging []byte) (in, out messages.Transfer) {
	in, out = t, t
	in.To, in.ToOffset, in.ToPitch = messages.HostMemory(staging), 0, t.RowBytes
	out.From, out.FromOffset, out.FromPitch = in.To, 0, t.RowBytes
	return in, out
}

// Pieces returns into how many pieces of at most limit bytes [Piece] cuts a transfer.
func Pieces(t messages.Transfer, limit int64) int {
	if t.RowBytes > limit {
		return int(t.Rows * divideUp(t.RowBytes, limit))
	}
	return int(divideUp(t.Rows, limit/t.RowBytes))
}

// Piece returns one piece of a transfer: some whole rows, or a part of a long one.
func Piece(t messages.Transfer, limit int64, index int) messages.Transfer {
	var row, column int64
	if t.RowBytes > limit {
		perRow := divideUp(t.RowBytes, limit)
		row, column = int64(index)/perRow, int64(index)%perRow*limit
		t.Rows, t.RowBytes = 1, min(limit, t.RowBytes-column)
	} else {
		rows := limit / t.RowBytes
		row = int64(index) * rows
		t.Rows = min(rows, t.Rows-row)
	}
	t.FromOffset += row*t.FromPitch + column
	t.ToOffset += row*t.ToPitch + column
	return t
}

func divideUp(n, by int64) int64 {
	return (n + by - 1) / by
}
