package store

// Change returns how far the count of Event moved, less the part that is Layout.
func (c *Comparison) Change() float64 {
	if c.LayoutOnly {
		return 0
	}
	count := c.Counts[c.Event()]
	return count.Now - count.Was - c.Layout
}

// WithLayout returns a comparison of two sides that were measured together, with
// the outcome of a test for layout, and with the finding that follows from it.
func (c *Comparison) WithLayout(part float64, only bool) Comparison {
	tested := *c
	tested.Layout, tested.LayoutOnly = part, only
	tested.Finding = tested.finding(false)
	return tested
}
