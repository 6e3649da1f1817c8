package callgrind

import "bytes"

// Numbers of at most this many digits cannot overflow a sum before it is checked.
const longestPlain = 15

// plainLines is costLine for nine lines in ten: self costs in short numbers, one
// space apart. It reads one such line, or where addresses are not wanted, all
// that follow on the same source line. It works on the scanner's buffer, where a
// newline always comes before the end. If the first line is of any other form it
// returns false, and has changed only rec.
func (r *Reader) plainLines(rec *Record) bool {
	text, costs := r.scanner.whole, rec.Costs
	if len(text) == 0 || text[0] > '9' || len(costs) != len(r.added) {
		return false
	}
	clear(costs)
	added := r.added[:len(costs)]
	at, headroom, done, lines := r.base, r.headroom, 0, 0
	joins := !r.wantsAddresses()
next:
	for done < len(text) && (lines == 0 || joins) {
		if text[done] == 'j' {
			end := r.plainJump(text, done)
			if end < 0 {
				break
			}
			done, lines = end, lines+2
			continue
		}
		to, i := at, done
		for p := range r.positions {
			if text[i] == '*' {
				i++
			} else if i = plainPosition(text, i, &to[p]); i < 0 {
				break next
			}
			if text[i] != ' ' {
				break next
			}
			i++
		}
		if lines > 0 && r.lineAt >= 0 && to[r.lineAt] != at[r.lineAt] {
			break
		}
		e, left := 0, headroom
		for e < len(costs) {
			start, v := i, int64(text[i]-'0')
			if v > 9 {
				break
			}
			for i++; text[i]-'0' <= 9; i++ {
				v = v*10 + int64(text[i]-'0')
			}
			if i-start > longestPlain {
				break
			}
			costs[e], added[e], left = costs[e]+v, v, left-v
			if e++; text[i] != ' ' {
				if text[i] != '\n' || left < 0 {
					break
				}
				at, headroom, done, lines = to, left, i+1, lines+1
				continue next
			}
			i++
		}
		for e, v := range added[:e] {
			costs[e] -= v
		}
		break
	}
	if lines == 0 {
		return false
	}
	r.scanner.whole, r.base, r.headroom, r.fileIsFresh = text[done:], at, headroom, false
	r.line += lines
	r.place(rec, &at)
	return true
}

// plainJump returns the end of the two lines of one of Valgrind's jumps, which
// have no cost and do not move the base, or -1.
func (r *Reader) plainJump(text []byte, i int) int {
	if !r.valgrind || !bytes.HasPrefix(text[i:], []byte("jump=")) && !bytes.HasPrefix(text[i:], []byte("jcnd=")) {
		return -1
	}
	if i += bytes.IndexByte(text[i:], '\n') + 1; i == len(text) {
		return -1
	}
	for p := range r.positions {
		if text[i] == '*' {
			i++
		} else if i = plainPosition(text, i, new(uint64)); i < 0 {
			return -1
		}
		if text[i] == ' ' {
			i++
		} else if p < r.positions-1 {
			return -1
		}
	}
	if text[i] != '\n' {
		return -1
	}
	return i + 1
}

// plainPosition applies the position at text[i] to at, and returns its end, or -1.
func plainPosition(text []byte, i int, at *uint64) int {
	sign := text[i]
	if sign == '+' || sign == '-' {
		i++
	}
	start, v := i, uint64(0)
	for ; text[i]-'0' <= 9; i++ {
		v = v*10 + uint64(text[i]-'0')
	}
	ok := uint(i-start-1) < longestPlain
	if text[i] == 'x' {
		v, i, ok = number(text, start)
	}
	switch {
	case !ok:
		return -1
	case sign == '+':
		*at += v
	case sign == '-':
		*at -= v
	default:
		*at = v
	}
	return i
}

func (r *Reader) wantsAddresses() bool {
	if r.Addresses != nil && r.asked != r.function {
		if r.asked == nil || r.asked.Object != r.function.Object {
			r.unwanted = !r.Addresses(r.function.Object)
		}
		r.asked = r.function
	}
	return !r.unwanted
}
