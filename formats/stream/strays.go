package stream

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// A strayFile keeps the messages that may hold a frame, and for which no series has a place. It is a
// sequence of CBOR items: its version, and then a list of each message's parts.
type strayFile struct {
	file  *os.File
	items *cbor.Encoder
}

// keepStray does nothing without a spool. Its failure ends the stream.
func (a *assembler) keepStray(parts [][]byte) {
	const version = 1
	if a.spool == nil || a.spoolErr != nil || !slices.ContainsFunc(parts, func(part []byte) bool { return len(part) > 0 }) {
		return
	}
	var err error
	s := &a.spool.strays
	if s.file == nil {
		name := fmt.Sprintf("strays_%s_%.4s.cbor", time.Now().Format("20060102_150405"), rand.Text())
		if s.file, err = a.spool.create(name); err == nil {
			s.items = cbor.NewEncoder(s.file)
			err = s.items.Encode(map[string]int{"baton_strays": version})
			a.notify("skipped messages that may hold frames are kept in %s", s.file.Name())
		}
	}
	if err == nil {
		err = s.items.Encode(parts)
	}
	if err != nil {
		a.spoolErr = fmt.Errorf("a skipped message cannot be kept: %w", err)
	}
}

func (s *strayFile) close() error {
	file := s.file
	if s.file = nil; file == nil {
		return nil
	}
	return cmp.Or(file.Sync(), file.Close())
}

// stored returns what is left of an arrival's message, which is each channel's pixels as they came.
func (a arrival) stored() (parts [][]byte) {
	if a.parcel == nil {
		return nil
	}
	for _, channel := range slices.Sorted(maps.Keys(a.pictures)) {
		parts = append(parts, a.pictures[channel].data)
	}
	return parts
}
