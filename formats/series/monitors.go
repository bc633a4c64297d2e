package series

import (
	"fmt"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/imagefile"
)

func (o Options) monitors() []string {
	if o.Monitors == nil {
		return nil
	}
	return *o.Monitors
}

// checkMonitors refuses a run whose first file lacks one.
func (m *images) checkMonitors(first *imagefile.Image, file string) error {
	const shown = 100
	for _, name := range m.options.monitors() {
		if first.Monitors([]string{name}) != nil {
			continue
		}
		keys := first.NumericKeys()
		if len(keys) == 0 {
			return fmt.Errorf("the monitor %s is not in the header of %s, which has no key with a number", name, file)
		}
		if len(keys) > shown {
			keys = append(keys[:shown], fmt.Sprintf("and %d more", len(keys)-shown))
		}
		return fmt.Errorf("the monitor %s is not a number in the header of %s, which has: %.4000s", name, file, strings.Join(keys, ", "))
	}
	return nil
}
