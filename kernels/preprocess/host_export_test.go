package preprocess

// RunOnHostWith lets the tests outside the package choose the instruction set.
var RunOnHostWith = runOnHostWith

// StreamBytes is the output size from which stores stream.
const StreamBytes = streamBytes
