// Package pause lets a stream ask its source for formats.ErrPause after each series. The wish travels in
// the context, so that it passes through sources that wrap others, and a program that reads a source
// itself meets no error that it did not ask for.
package pause

import "context"

type key struct{}

// Ask returns the context for a reader that wants pauses.
func Ask(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Asked reports whether the reader wants them.
func Asked(ctx context.Context) bool { return ctx.Value(key{}) != nil }
