package store

import (
	"maps"
	"slices"
)

// procsKey is where Config keeps the -N that was cut from the end of every name.
const procsKey = "/gomaxprocs"

// labelNamesakes labels the cases that share an id with each telling key of
// their Config in which they differ.
func labelNamesakes(cases []Case, telling func(key string) bool) {
	namesakes := map[[2]string][]*Case{}
	for i := range cases {
		name := [2]string{cases[i].ID, cases[i].Backend}
		namesakes[name] = append(namesakes[name], &cases[i])
	}
	for _, group := range namesakes {
		for _, key := range configKeys(group) {
			differs := slices.ContainsFunc(group, func(c *Case) bool { return c.Config[key] != group[0].Config[key] })
			if !differs || !telling(key) {
				continue
			}
			for _, c := range group {
				c.Labels = withLabel(c.Labels, key, c.Config[key])
			}
		}
	}
}

// withLabel returns a copy, since labels may belong to a caller's run.
func withLabel(labels Labels, name, value string) Labels {
	made := Labels{}
	maps.Copy(made, labels)
	made[name] = value
	return made
}

func configKeys(cases []*Case) []string {
	keys := map[string]bool{}
	for _, c := range cases {
		for key := range c.Config {
			keys[key] = true
		}
	}
	delete(keys, procsKey)
	return slices.Sorted(maps.Keys(keys))
}
