package kernels

import "unsafe"

// View returns a buffer as elements of T, without a copy. T must hold no pointers.
func View[T any](buffer []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(buffer))), len(buffer)/int(unsafe.Sizeof(element)))
}

// AsBytes returns the memory of a slice, without a copy. T must hold no pointers.
func AsBytes[T any](elements []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*int(unsafe.Sizeof(element)))
}

// BytesOf returns the memory of a value, without a copy. T must hold no pointers.
func BytesOf[T any](value *T) []byte {
	return AsBytes(unsafe.Slice(value, 1))
}
