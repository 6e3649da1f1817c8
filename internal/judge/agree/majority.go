package agree

// Majority says of each result whether it is among more than half of them that
// all agree. If there are no such results, all are false.
func Majority(results []Result) []bool {
	agrees := func(i, j int) bool { return Compare(results[i], results[j]).Difference == nil }
	in := make([]bool, len(results))
	members := 0
	for i := range results {
		votes := 0
		for j := range results {
			if i == j || agrees(i, j) {
				votes++
			}
		}
		in[i] = votes > 1 && 2*votes > len(results)
		if in[i] {
			members++
		}
	}
	if 2*members <= len(results) {
		return make([]bool, len(results))
	}
	// Two balls can each overlap a third, and yet not each other.
	for i := range results {
		for j := range i {
			if in[i] && in[j] && !agrees(i, j) {
				return make([]bool, len(results))
			}
		}
	}
	return in
}
