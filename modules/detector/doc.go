// Package detector holds the modules for X-ray detector frames. [Preprocess] comes first. The others
// borrow its frame of int32 or float32 where it lies, and each gives one typed value a frame.
package detector
