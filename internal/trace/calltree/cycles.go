package calltree

// Components numbers the strongly connected components of a graph, given each
// vertex's successors. A component's number is above those of all that it reaches.
func Components(successors [][]int) []int {
	const open = -1
	component := make([]int, len(successors))
	order := make([]int, len(successors)) // of first visit, from 1
	low := make([]int, len(successors))
	next := make([]int, len(successors))
	// Tarjan's algorithm, without recursion because a chain of calls can be as
	// long as the file.
	var path, pending []int
	visited, found := 0, 0
	enter := func(v int) {
		visited++
		order[v], low[v], component[v] = visited, visited, open
		path, pending = append(path, v), append(pending, v)
	}
	for root := range successors {
		if order[root] == 0 {
			enter(root)
		}
		for len(path) > 0 {
			v := path[len(path)-1]
			if next[v] < len(successors[v]) {
				w := successors[v][next[v]]
				if next[v]++; order[w] == 0 {
					enter(w)
				} else if component[w] == open {
					low[v] = min(low[v], order[w])
				}
				continue
			}
			if path = path[:len(path)-1]; len(path) > 0 {
				parent := path[len(path)-1]
				low[parent] = min(low[parent], low[v])
			}
			if low[v] == order[v] {
				for component[v] == open {
					component[pending[len(pending)-1]] = found
					pending = pending[:len(pending)-1]
				}
				found++
			}
		}
	}
	return component
}
