//go:build !amd64 || noasm

package vector

func (Routine) call(_ int, _, _, _, _ *byte) {}
