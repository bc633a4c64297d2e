package picture

import (
	"context"
	"fmt"
	"image"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// Read returns the first page of a PNG, JPEG, TIFF or .npy file, whole and Untagged. Its errors are those of [Open]'s batches.
func Read(path string) (*Picture, error) {
	first, err := (&file{path: path}).next()
	if err != nil {
		return nil, err
	}
	pixels, err := first.readWhole(context.Background())
	if err != nil {
		return nil, err
	}
	return &Picture{Image: first.image, Pixels: pixels, Untagged: true}, nil
}

func (p *page) readWhole(ctx context.Context) ([]byte, error) {
	var host unix.Sysinfo_t // an allocation that fails would end the process
	if size := uint64(p.image.FrameBytes()); unix.Sysinfo(&host) == nil && size > host.Totalram*uint64(host.Unit) {
		return nil, input.Unsupported(p.name, fmt.Errorf("its %d MiB of pixels are more than this host's memory", size>>20))
	}
	pixels := make([]byte, p.image.FrameBytes())
	if err := p.read(ctx, p.image.Region, pixels); err != nil {
		return nil, err
	}
	return pixels, nil
}

// A Page is a picture in a file whose regions are read again and again, such as a dark frame.
type Page struct {
	Image messages.Image

	stored *page

	// kept passes the decoded pixels, at first nil, from reader to reader. It is nil if each goes to the file.
	kept chan []byte
}

// OpenPage reads the header of a file's first page. A PNG or JPEG is decoded by the first Read and kept,
// as is a compressed TIFF page of up to 128 MiB, or one that cannot be read in parts.
func OpenPage(path string) (*Page, error) {
	const worthKeeping = 128 << 20
	first, err := (&file{path: path}).next()
	if err != nil {
		return nil, err
	}
	p := &Page{Image: first.image, stored: first}
	if !first.inParts || first.compressed && first.image.FrameBytes() <= worthKeeping {
		p.kept = make(chan []byte, 1)
		p.kept <- nil
	}
	return p, nil
}

// Read writes a region to a buffer, in rows with no padding. Several may run at once.
func (p *Page) Read(ctx context.Context, region image.Rectangle, buffer []byte) (err error) {
	if p.kept == nil {
		return p.stored.read(ctx, region, buffer)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case pixels := <-p.kept:
		if pixels == nil {
			pixels, err = p.stored.readWhole(ctx)
		}
		if p.kept <- pixels; err != nil {
			return err
		}
		return crop(buffer, region, p.stored.image, pixels)
	}
}
