package stats

import "gonum.org/v1/gonum/stat"

// GroupMeans returns the mean of each group of values, in the order in which
// the groups first appear. groups[i] names the group of values[i].
func GroupMeans(values []float64, groups []int) (means []float64) {
	var order []int
	members := map[int][]float64{}
	for i, group := range groups {
		if members[group] == nil {
			order = append(order, group)
		}
		members[group] = append(members[group], values[i])
	}
	for _, group := range order {
		means = append(means, stat.Mean(members[group], nil))
	}
	return means
}
