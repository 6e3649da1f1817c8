package store

// The directions in which a Unit can be better, and the verdicts on one that moved.
const (
	Higher = "higher"
	Lower  = "lower"
)

// A Unit is a figure that a benchmark reports about itself, such as its
// throughput. It has one value for each sample, and may be as noisy as a time.
type Unit struct {
	Samples []float64 `json:"samples"`
	// Better is Higher or Lower where the benchmark said so. Otherwise a rate,
	// whose unit ends in "/s", is better higher, and other units have no direction.
	Better string `json:"better,omitempty"`
}

// onlyUnits reports whether a case has neither a count nor a time, as a Go benchmark may.
func (c *Case) onlyUnits() bool { return len(c.Counts)+len(c.Times()) == 0 }

func (c *Case) setUnit(name string, unit Unit) {
	if c.Units == nil {
		c.Units = map[string]Unit{}
	}
	c.Units[name] = unit
}
