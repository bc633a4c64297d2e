package stream

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
)

// everyChannel is the key of a mask that is not given by channel.
const everyChannel = ""

var (
	errNeverCame = fmt.Errorf("%w: the frame was announced and never came", messages.ErrMissing)
	errNoChannel = fmt.Errorf("%w: the frame came without this channel", messages.ErrMissing)

	// ErrNotAnalysed is the cause of a frame that was forwarded while analysis had no room for it.
	ErrNotAnalysed = fmt.Errorf("%w: forwarded, but not analysed, since analysis was too slow", messages.ErrMissing)

	// ErrStopped is the cause of a frame that still waited for analysis at [Source.Stop].
	ErrStopped = fmt.Errorf("%w: not analysed, since the stream was stopped", messages.ErrMissing)
)

// An arrival is an image message. It has no parcel if there was no room to keep it.
type arrival struct {
	particulars
	pictures map[string]picture
	parcel   *parcel

	// When it came, by the clock and by how long the receiver had listened.
	time     time.Time
	listened time.Duration

	doubted bool // that its number is right
	skipped bool // by analysis: its parcel is the spool's
}

// A channel's description depends on the type of its pixels, which not every start message gives.
type channel struct {
	unsigned, signed *frame.Series
}

// A series puts the images between a start and an end in order, and finds those that are missing.
type series struct {
	id     uint64
	unique string
	settings
	order

	queue   *queue
	backlog int64
	stray   func(number uint64, parts [][]byte)

	// Each has one for each channel. Gaps take those with no mask, so that series that are only
	// forwarded cannot pile masks up outside the backlog.
	described []channel
	unmasked  []*frame.Series

	masks     map[string]*frame.Mask
	departure departure

	// began is when its first image came.
	began time.Time

	// origin is what a V1 detector's clock read at the first frame.
	origin *float64
}

func newSeries(start event, a *assembler) *series {
	s := &series{
		id: start.series, unique: start.unique, settings: *start.settings, order: order{waiting: map[int]arrival{}},
		queue: &a.queue, backlog: a.options.Backlog, masks: map[string]*frame.Mask{},
		stray: func(number uint64, parts [][]byte) {
			a.skip(&a.strays, "skipped frame %d of series %d, which is late, repeated or out of range", number, start.series)
			a.keepStray(parts)
		},
	}
	if checkSize(s.Size) != nil {
		s.Size = image.Point{}
	}
	if s.frames > MaxSeriesFrames {
		a.notify("series %d announces %d frames, more than %d, so it runs as one of unknown length", s.id, s.frames, MaxSeriesFrames)
		s.frames = 0
	}
	if len(s.unique) > maxUniqueID {
		s.faults = append(s.faults, fmt.Sprintf("its series_unique_id has more than %d bytes", maxUniqueID))
	}
	for _, fault := range s.faults {
		a.notify("series %d runs without a part of its start message, since %s", s.id, fault)
	}
	for _, channel := range slices.Sorted(maps.Keys(start.pictures)) {
		if err := s.readMask(channel, start.pictures[channel]); err != nil {
			a.notify("series %d runs with no mask for %.40q, since its pixel_mask cannot be read: %v", s.id, cmp.Or(channel, "any channel"), err)
		}
	}
	for _, channel := range s.channels {
		s.addChannel(channel)
	}
	return s
}

func (s *series) readMask(channel string, mask picture) (err error) {
	if err := mask.fits(s.Size); err != nil {
		return err
	}
	if s.masks[channel], err = mask.mask(); err == nil {
		s.Size = mask.size
	}
	return err
}

func (s *series) addChannel(name string) {
	if len(s.described) == MaxChannels || slices.ContainsFunc(s.unmasked, func(d *frame.Series) bool { return d.Channel == name }) {
		return
	}
	d := s.named(name)
	d.Mask = cmp.Or(s.masks[name], s.masks[everyChannel])
	s.applyTo(d)
	if d.Mask != nil {
		d.MaskFrom = "pixel_mask of the start message"
	}
	if d.Limit > 0 {
		d.LimitFrom = s.limitName + " of the start message"
	}
	signed, bare := *d, *d
	signed.MaskNegative, bare.Mask = d.MaskNegative || s.gapsNegative, nil
	s.described, s.unmasked = append(s.described, channel{unsigned: d, signed: &signed}), append(s.unmasked, &bare)
}

// named returns what every frame of a channel has, with pixels or without.
func (s *series) named(channel string) *frame.Series {
	d := &frame.Series{Name: strconv.FormatUint(s.id, 10), Channel: channel, Announced: int(s.frames)}
	if len(s.unique) <= maxUniqueID {
		d.UniqueID = s.unique
	}
	return d
}

func (s *series) owns(e event) bool {
	return s != nil && e.series == s.id && (e.unique == s.unique || e.unique == "" || s.unique == "")
}

func (s *series) complete() bool {
	return s.frames > 0 && uint64(s.next) >= s.frames
}

func (s *series) close() {
	s.flush()
	if uint64(s.next) < s.frames {
		s.missUntil(int(s.frames), errNeverCame)
	}
}

func (s *series) missUntil(end int, cause error) {
	channels := s.unmasked
	if len(channels) == 0 {
		channels = []*frame.Series{s.named(channelV1)}
	}
	s.queue.push(entry{gap: s.gapUntil(channels, end, cause)})
	s.next = end
}

func (s *series) gapUntil(channels []*frame.Series, end int, cause error) *gap {
	return &gap{channels: channels, size: cmp.Or(s.Size, image.Pt(1, 1)), first: s.next, end: end, cause: cause, arrived: s.began}
}

func (s *series) deliver(a arrival) {
	for _, channel := range slices.Sorted(maps.Keys(a.pictures)) {
		s.addChannel(channel)
	}
	if a.parcel == nil {
		s.missUntil(s.next+1, ErrNotAnalysed)
		return
	}
	defer a.parcel.release()
	if len(a.pictures) == 0 {
		s.missUntil(s.next+1, errNoChannel)
		return
	}
	shot := s.shotOf(a.particulars)
	for i, channel := range s.described {
		p, present := a.pictures[channel.unsigned.Channel]
		if !present {
			s.queue.push(entry{gap: s.gapUntil(s.unmasked[i:i+1], s.next+1, errNoChannel)})
		} else if described, err := s.describe(channel, p, a); err != nil {
			s.queue.push(entry{
				gap:      s.gapUntil(s.unmasked[i:i+1], s.next+1, fmt.Errorf("%w: %w", messages.ErrDamaged, err)),
				delivery: delivery{array: array{data: p.data}, parcel: a.parcel.share()},
			})
		} else {
			s.queue.push(entry{delivery: delivery{
				array: p.array, series: described, number: s.next, shot: shot, arrived: a.time, parcel: a.parcel.share(), skipped: a.skipped,
			}})
		}
	}
	s.next++
}

// describe returns what is known of a picture, or why it is of no use.
func (s *series) describe(c channel, p picture, a arrival) (*frame.Series, error) {
	described := c.unsigned
	if p.sample.Signed() {
		described = c.signed
	}
	if a.ownSeries == nil && a.ownMask == nil {
		return described, p.fits(s.Size)
	}
	own, err := s.depart(described, a)
	return own.series, cmp.Or(err, p.fits(own.size))
}

// shotOf completes what the next frame's message says with what the start message said.
func (s *series) shotOf(p particulars) frame.Shot {
	shot := p.shot
	if p.exact {
		return shot
	}
	if p.clock != nil && !s.armed.IsZero() {
		if s.origin == nil {
			s.origin = new(*p.clock - float64(s.next)*float64(s.period))
		}
		shot.Start = s.armed.Add(seconds((*p.clock - *s.origin) / float64(time.Second)))
	}
	shot.Exposure = cmp.Or(shot.Exposure, s.exposure)
	s.scan.pose(&shot, s.next)
	return shot
}
