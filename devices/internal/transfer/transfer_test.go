package transfer_test

import (
	"bytes"
	"testing"

	"github.com/pixelbaton/baton/devices/internal/transfer"
	"github.com/pixelbaton/baton/messages"
)

// Check accepts just what a copy byte by byte can do, and pieces copied by way of a staging area
// give what that copy gives.
func FuzzTransfer(f *testing.F) {
	f.Add(uint8(3), uint8(10), uint8(5), uint8(7), uint8(12), uint8(10), uint8(3))
	f.Add(uint8(9), uint8(4), uint8(0), uint8(1), uint8(4), uint8(4), uint8(12))
	f.Add(uint8(7), uint8(4), uint8(0), uint8(1), uint8(9), uint8(5), uint8(12))
	f.Add(uint8(2), uint8(50), uint8(0), uint8(1), uint8(50), uint8(50), uint8(200))
	f.Fuzz(func(t *testing.T, rows, rowBytes, fromOffset, toOffset, fromPitch, toPitch, limit uint8) {
		const size = 100
		from, got, want := make([]byte, size), make([]byte, size), make([]byte, size)
		for i := range from {
			from[i] = byte(i + 1)
		}
		c := messages.Transfer{
			From: messages.HostMemory(from), FromOffset: int64(fromOffset), FromPitch: int64(fromPitch),
			To: messages.HostMemory(got), ToOffset: int64(toOffset), ToPitch: int64(toPitch),
			Rows: int64(rows), RowBytes: int64(rowBytes),
		}
		valid := rows < 2 || min(fromPitch, toPitch) >= rowBytes
		for i := int64(0); valid && i < c.Rows*c.RowBytes; i++ {
			row, column := i/c.RowBytes, i%c.RowBytes
			source, destination := c.FromOffset+row*c.FromPitch+column, c.ToOffset+row*c.ToPitch+column
			if valid = source < size && destination < size; valid {
				want[destination] = from[source]
			}
		}
		if err := transfer.Check(c); (err == nil) != valid {
			t.Fatalf("Check gave %v for a transfer that is valid: %t", err, valid)
		}
		if !valid || transfer.Empty(c) {
			return
		}
		c = transfer.Flatten(c)
		staging := make([]byte, int(limit)+1)
		for index := range transfer.Pieces(c, int64(len(staging))) {
			in, out := transfer.Via(transfer.Piece(c, int64(len(staging)), index), staging)
			transfer.Copy(in)
			transfer.Copy(out)
		}
		if !bytes.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
