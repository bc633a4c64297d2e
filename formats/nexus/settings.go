package nexus

import "fmt"

// Reconfigure is as [Writer.Reconfigure].
func (t *Tables) Reconfigure(version int, settings string) {
	if version == t.version {
		return
	}
	t.version = version
	if group := fmt.Sprintf("/entry/process/settings_%d", version); version != 0 && !t.groups[group] {
		t.writeSettings(group, settings)
	}
}

func (c *contents) writeSettings(group, settings string) {
	c.group(group, "NXnote")
	c.file.Value(group+"/type", "application/toml")
	c.file.Value(group+"/data", settings)
}
