package store

// A Stall sets one function's share of a case's sampled time beside its share
// of the instructions that Callgrind counted. Shares are fractions, of self costs.
type Stall struct {
	Function string  `json:"function"`
	Time     float64 `json:"time"`
	// Lo and Hi bound Time against sampling error, with 99% confidence for all
	// of a case's functions together.
	Lo float64 `json:"lo"`
	Hi float64 `json:"hi"`
	// Instructions is nil if Callgrind counted nothing in the function.
	Instructions *float64 `json:"instructions,omitempty"`
	// Stalls says that time is well ahead of instructions, even at Lo.
	Stalls bool `json:"stalls,omitempty"`
}
