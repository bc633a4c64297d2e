package frames

import "errors"

// newCrystFELFile returns the output that writes a CrystFEL stream. It has a method Discard, as a resultsFile has.
func newCrystFELFile(path string, o *Outputs) (output, error) { return nil, errors.ErrUnsupported }
