package modules

// NamesOf returns the name of each node of a graph: its own, or else the default that [Node] describes.
// That of a nil module is empty.
func NamesOf(graph []Module) []string {
	names, named := make([]string, len(graph)), map[string]int{Source: 0}
	for i, module := range graph {
		node := AsNode(module)
		if names[i] = node.Name; node.Name == "" && node.Module != nil {
			names[i] = freeName(node.Module, named)
		}
		named[names[i]] = i + 1
	}
	return names
}
