package preprocess

// RunOnHost opens the Go form to the tests outside the package.
var RunOnHost = runOnHost
