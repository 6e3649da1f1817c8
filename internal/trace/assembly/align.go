package assembly

import "slices"

// align merges two builds' rows. It pairs as much as it can of the same operations on
// the same lines, in order. Registers and addresses may differ, as they do after any edit.
func align(was, now []Row) []Row {
	// The table would take gigabytes for the largest functions.
	const mostCells = 25_000_000
	if len(was)*len(now) > mostCells {
		return slices.Concat(was, now)
	}
	// best[i][j] is the best score for was[i:] and now[j:].
	best := make([][]int32, len(was)+1)
	for i := range best {
		best[i] = make([]int32, len(now)+1)
	}
	for i := len(was) - 1; i >= 0; i-- {
		for j := len(now) - 1; j >= 0; j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+likeness(&was[i], &now[j]))
		}
	}
	var rows []Row
	i, j := 0, 0
	for i < len(was) && j < len(now) {
		switch score := likeness(&was[i], &now[j]); {
		case score > 0 && best[i][j] == best[i+1][j+1]+score:
			both := now[j]
			both.Was, both.CostWas = was[i].Was, was[i].CostWas
			rows, i, j = append(rows, both), i+1, j+1
		case best[i][j] == best[i+1][j]:
			rows, i = append(rows, was[i]), i+1
		default:
			rows, j = append(rows, now[j]), j+1
		}
	}
	return slices.Concat(rows, was[i:], now[j:])
}

// likeness is 0 for instructions that cannot be the same.
func likeness(was, now *Row) int32 {
	a, b := was.Was, now.Now
	if a.form != b.form || a.BoundsCheck != b.BoundsCheck || a.Callee != b.Callee {
		return 0
	}
	score := int32(1)
	if was.Line.Number == now.Line.Number && was.Line.File == now.Line.File && !was.Removed {
		score += 2
	}
	if was.CostWas == now.CostNow {
		score += 2
	}
	if a.Text == b.Text {
		score++
	}
	return score
}
