//go:build !amd64 || purego

package vector

func (Routine) call(_ int, _, _, _, _ *byte) {}
