//go:build !amd64 || noasm

package search

func topsAVX2(*int16, int, *int16, int, *uint16) { panic("no assembly") }
