package preprocess

// These open the Go form to the tests outside the package.
var (
	RunOnHost     = runOnHost
	RunOnHostWith = runOnHostWith
)

const StreamBytes = streamBytes
