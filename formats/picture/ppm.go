package picture

import (
	"context"
	"fmt"
	"io"
)

func (p *Picture) encodePPM(ctx context.Context, w io.Writer) error {
	if _, err := fmt.Fprintf(w, "P6\n%d %d\n%d\n", p.width(), p.height(), 1<<p.bits()-1); err != nil {
		return err
	}
	return p.writeBands(ctx, w, p.bandRows(), p.bigEndianRows)
}
