// Package spell writes whole numbers for a reader.
package spell

import (
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number gives 12,345.
func Number[T int | int64](number T) string { return humanize.Comma(int64(number)) }

// Count gives 1 frame, or 12,345 frames.
func Count[T int | int64](number T, thing string) string {
	return Number(number) + " " + english.PluralWord(int(number), thing, "")
}
