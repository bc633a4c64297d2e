// Package detector holds the modules for X-ray detector frames. [Preprocess] comes first. The others
// borrow its int32 frame where it lies, and each gives one typed value a frame.
package detector
