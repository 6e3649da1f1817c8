package store

// A Frame is one function on one stack of a call tree, with the cost per call
// of it and of all that it calls. A tree is a list in which each frame comes
// before its callees. The first, at depth 0, is the whole case and has no name.
type Frame struct {
	Depth int     `json:"depth"`
	Name  string  `json:"name,omitempty"`
	Was   float64 `json:"was"`
	Now   float64 `json:"now"`
	// Joined is set in a frame without a name that stands for so many small callees of one caller.
	Joined int `json:"joined,omitempty"`
}

// An Excerpt is a run of lines from one of the project's files, as it was measured.
type Excerpt struct {
	File   string   `json:"file"`
	Line   int      `json:"line"` // the number of the first
	Text   []string `json:"text"`
	Edited []int    `json:"edited,omitempty"` // the numbers of those that the baseline lacks, or has in another form
}
