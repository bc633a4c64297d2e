package picture

import (
	"context"
	"io"
	"runtime"
)

// writeBands encodes bands of rows in parallel and writes them in order. Only a few are held at
// once, and the bytes do not depend on the number of cores.
func (p *Picture) writeBands(ctx context.Context, w io.Writer, rows int, encode func(top, bottom int) []byte) error {
	var pending []chan []byte
	defer func() {
		for _, band := range pending {
			<-band // the pixels are only borrowed
		}
	}()
	for top := 0; top < p.height() || len(pending) > 0; {
		for ; top < p.height() && len(pending) < 2*runtime.GOMAXPROCS(0); top += rows {
			band := make(chan []byte, 1)
			go func(top int) { band <- encode(top, min(top+rows, p.height())) }(top)
			pending = append(pending, band)
		}
		data := <-pending[0]
		pending = pending[1:]
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// bandRows returns how many rows make about a megabyte.
func (p *Picture) bandRows() int {
	return max(1<<20/int(p.Image.RowBytes()), 1)
}
