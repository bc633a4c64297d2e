package pictures

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/photo"
)

// files writes each input's pictures as the pages of one file. A page that fails is left out, and a
// file that cannot be written is given up whole.
type files struct {
	Job
	outputs []develop.Job
	encode  *photo.Encode

	// latest is nil, or holds by channel the last picture of a series, which alone is written.
	latest map[string]*baton.Result

	// These are of the file in hand. refusal is why it was given up, which is then the error of each page.
	at      int
	writer  *picture.Writer
	refusal error
}

func newFiles(j Job) *files {
	f := &files{Job: j, encode: develop.LastEncode(j.Graph)}
	if j.Plan == nil {
		return f
	}
	if f.outputs = j.Plan.Pending(); Summarises(j.Graph) {
		f.latest = map[string]*baton.Result{}
	}
	return f
}

func (f *files) options() []baton.StreamOption {
	switch {
	case f.Plan == nil:
		return nil
	case f.latest != nil:
		return []baton.StreamOption{baton.WithOutput(), baton.WithSeriesEnds()}
	}
	return []baton.StreamOption{baton.WithOutput(), baton.WithTiles()}
}

// take writes a result's picture, and gives the result the error if that fails. It returns one that stops the run.
func (f *files) take(ctx context.Context, result *baton.Result) error {
	if f.Plan == nil {
		return nil
	} else if f.latest != nil {
		return f.hold(result)
	}
	if at := f.positionOf(result); at != f.at {
		if err := f.finish(ctx); err != nil {
			return err
		}
		f.at = at
	}
	if f.write(result); develop.StopsAll(f.refusal) {
		return f.refusal
	}
	if !result.Tile && f.refusal != nil {
		result.Err = cmp.Or(result.Err, f.refusal)
	}
	return nil
}

func (f *files) positionOf(result *baton.Result) int {
	if len(f.outputs) == 1 {
		return 0
	} else if meta, ok := result.Input.Meta.(*picture.Meta); ok {
		return meta.Input
	}
	return result.Frame // a raw file has one
}

func (f *files) hold(result *baton.Result) error {
	var channel string
	if member, ok := result.Input.Meta.(messages.Member); ok {
		_, channel, _ = member.SeriesName()
	}
	last := f.latest[channel]
	if last != nil && (result.EndsSeries || result.Output.Bytes != nil) {
		delete(f.latest, channel)
		defer last.Release()
	}
	if result.EndsSeries && last != nil {
		f.write(last)
	} else if result.Output.Bytes != nil {
		// A file that cannot hold the picture is better refused before the series is read.
		if f.writer == nil {
			if f.refusal = f.put(result); f.refusal != nil {
				return f.refusal
			}
			f.writer.DropPage()
		}
		result.Keep()
		f.latest[channel] = result
	}
	return f.refusal
}

func (f *files) write(result *baton.Result) {
	var err error
	if result.Output.Bytes != nil && f.refusal == nil {
		err = f.put(result)
	}
	if err == nil && f.writer != nil && result.Err != nil {
		f.writer.DropPage()
	} else if err == nil && f.writer != nil && !result.Tile {
		err = f.writer.EndPage()
	}
	if err != nil {
		f.abort()
		f.refusal = err
	}
}

func (f *files) put(result *baton.Result) (err error) {
	if path := f.outputs[f.at].Output; f.writer == nil {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if f.writer, err = picture.Create(path, f.Plan.Options); err != nil {
			return err
		}
	}
	tile := &picture.Picture{Image: result.Output.Image, Pixels: result.Output.Bytes, Untagged: true}
	if _, isRaw := result.Input.Meta.(*raw.Meta); isRaw && f.encode != nil {
		tile = f.encode.Picture(result.Input, tile.Image, tile.Pixels)
	}
	if m := tile.Image; tile.P3 && m.Channels >= 3 && (m.Channels > 3 || m.Sample != messages.Uint8 && m.Sample != messages.Uint16) {
		f.Notice("only RGB of uint8 or uint16 gets a profile, so other programs will take these pictures' Display P3 for sRGB")
	}
	return f.writer.Put(tile)
}

// finish completes the file in hand.
func (f *files) finish(ctx context.Context) error {
	writer := f.writer
	if f.writer, f.refusal = nil, nil; writer == nil {
		return nil
	}
	err := writer.Close(ctx)
	if err == nil || ctx.Err() != nil || develop.StopsAll(err) {
		return err
	}
	f.Failure(err)
	return nil
}

func (f *files) abort() {
	if f.writer != nil {
		f.writer.Abort()
	}
	f.writer = nil
	for _, result := range f.latest {
		result.Release()
	}
}
