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

// A frame that overtook others waits for them at most this long, and at most this many wait.
const (
	reorderWait   = time.Second
	reorderFrames = 1024
)

// maxJump is how far past the last frame an unannounced one may be numbered. One corrupt number
// must not make millions of frames missing.
const maxJump = 1 << 16

// everyChannel is the key of a mask that is not given by channel.
const everyChannel = ""

var (
	errNeverCame = fmt.Errorf("%w: the frame was announced and never came", messages.ErrMissing)
	errNoChannel = fmt.Errorf("%w: the frame came without this channel", messages.ErrMissing)

	// ErrNotAnalysed is the cause of a frame that was forwarded while analysis had no room for it.
	ErrNotAnalysed = fmt.Errorf("%w: forwarded, but not analysed, since analysis was too slow", messages.ErrMissing)
)

// An arrival is an image message. It has no parcel if there was no room to keep it.
type arrival struct {
	pictures map[string]picture
	parcel   *parcel
	time     time.Time
}

// A series puts the images between a start and an end in order, and finds those that are missing.
type series struct {
	id     uint64
	unique string
	settings
	queue *queue

	// Each has one for each channel. Gaps take those with no mask, so that series that are only
	// forwarded cannot pile masks up outside the backlog.
	described, unmasked []*frame.Series
	masks               map[string]*frame.Mask

	next    int // the first frame that has not been queued
	waiting map[int]arrival
}

func newSeries(start event, out *queue, warn func(string)) *series {
	s := &series{
		id: start.series, unique: start.unique, settings: start.settings, queue: out,
		masks: map[string]*frame.Mask{}, waiting: map[int]arrival{},
	}
	if checkSize(s.size) != nil {
		s.size = image.Point{}
	}
	if s.frames > MaxSeriesFrames {
		warn(fmt.Sprintf("series %d announces %d frames, more than %d, so it runs as one of unknown length", s.id, s.frames, MaxSeriesFrames))
		s.frames = 0
	}
	for _, channel := range slices.Sorted(maps.Keys(start.pictures)) {
		if err := s.readMask(channel, start.pictures[channel]); err != nil {
			warn(fmt.Sprintf("series %d runs with no mask for %.40q, since its pixel_mask cannot be read: %v", s.id, cmp.Or(channel, "any channel"), err))
		}
	}
	for _, channel := range s.channels {
		s.addChannel(channel)
	}
	return s
}

func (s *series) readMask(channel string, mask picture) (err error) {
	if err := s.checkPicture(mask); err != nil {
		return err
	}
	if s.masks[channel], err = mask.mask(); err == nil {
		s.size = mask.size
	}
	return err
}

func (s *series) checkPicture(p picture) error {
	if p.err == nil && s.size != (image.Point{}) && p.size != s.size {
		return fmt.Errorf("it has %d × %d pixels, but the series has %d × %d", p.size.X, p.size.Y, s.size.X, s.size.Y)
	}
	return p.err
}

func (s *series) addChannel(name string) {
	if len(s.described) == MaxChannels || slices.ContainsFunc(s.described, func(d *frame.Series) bool { return d.Channel == name }) {
		return
	}
	d := &frame.Series{
		Name: strconv.FormatUint(s.id, 10), Channel: name, Mask: cmp.Or(s.masks[name], s.masks[everyChannel]),
		Limit: s.limit, MaskNegative: s.maskNegative, Geometry: s.geometry,
	}
	if d.Mask != nil {
		d.MaskFrom = "pixel_mask of the start message"
	}
	if d.Limit > 0 {
		d.LimitFrom = s.limitName + " of the start message"
	}
	bare := *d
	bare.Mask = nil
	s.described, s.unmasked = append(s.described, d), append(s.unmasked, &bare)
}

func (s *series) owns(e event) bool {
	return s != nil && e.series == s.id && (e.unique == s.unique || e.unique == "" || s.unique == "")
}

// expects reports whether a frame is neither late, nor a repeat, nor absurdly numbered.
func (s *series) expects(number uint64) bool {
	if number < uint64(s.next) || number >= max(s.frames, uint64(s.next+maxJump)) {
		return false
	}
	_, repeat := s.waiting[int(number)]
	return !repeat
}

func (s *series) complete() bool {
	return s.frames > 0 && uint64(s.next) >= s.frames
}

// add takes a frame that the series expects.
func (s *series) add(number int, a arrival) {
	s.waiting[number] = a
	s.advance()
	if len(s.waiting) > reorderFrames {
		s.skip()
	}
}

func (s *series) advance() {
	for a, ok := s.waiting[s.next]; ok; a, ok = s.waiting[s.next] {
		delete(s.waiting, s.next)
		s.deliver(a)
	}
}

// skip gives up the frames before the first that is waiting.
func (s *series) skip() {
	s.missUntil(slices.Min(slices.Collect(maps.Keys(s.waiting))), errNeverCame)
	s.advance()
}

// expire lets go of the frames that have waited long enough.
func (s *series) expire(now time.Time) {
	last := -1
	for number, a := range s.waiting {
		if now.Sub(a.time) >= reorderWait {
			last = max(last, number)
		}
	}
	for s.next <= last {
		s.skip()
	}
}

func (s *series) flush() {
	for len(s.waiting) > 0 {
		s.skip()
	}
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
		channels = []*frame.Series{{Name: strconv.FormatUint(s.id, 10), Channel: channelV1}}
	}
	s.pushGap(channels, end, cause)
	s.next = end
}

func (s *series) pushGap(channels []*frame.Series, end int, cause error) {
	size := cmp.Or(s.size, image.Pt(1, 1))
	s.queue.push(entry{gap: &gap{channels: channels, size: size, first: s.next, end: end, cause: cause}})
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
	for i, channel := range s.described {
		p, present := a.pictures[channel.Channel]
		switch err := s.checkPicture(p); {
		case !present:
			s.pushGap(s.unmasked[i:i+1], s.next+1, errNoChannel)
		case err != nil:
			s.pushGap(s.unmasked[i:i+1], s.next+1, fmt.Errorf("%w: %w", messages.ErrDamaged, err))
		default:
			s.queue.push(entry{delivery: delivery{array: p.array, series: channel, number: s.next, arrived: a.time, parcel: a.parcel.share()}})
		}
	}
	s.next++
}
