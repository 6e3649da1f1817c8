package callgrind

import (
	"errors"
	"fmt"
	"math"
)

const maxCost = math.MaxInt64

// costLine reads positions and costs. The line after a jump is not a record.
func (r *Reader) costLine(line []byte, rec *Record) (isRecord bool, err error) {
	if !r.inBody {
		if r.part.Events == nil {
			return false, r.unexpected(line)
		}
		if err := r.startBody(); err != nil {
			return false, err
		}
	}
	at, i := r.base, 0
	for p := range r.positions {
		if i == len(line) {
			return false, fmt.Errorf("damaged: %s has fewer than %d positions", quote(line), r.positions)
		}
		sign, ok := line[i], true
		var v uint64
		switch sign {
		case '*':
			i++
		case '+':
			v, i, ok = number(line, i+1)
			at[p] += v
		case '-':
			v, i, ok = number(line, i+1)
			at[p] -= v
		default:
			at[p], i, ok = number(line, i)
		}
		if !ok || i < len(line) && !isSpace(line[i]) {
			return false, fmt.Errorf("damaged: bad position in %s", quote(line))
		}
		for i < len(line) && isSpace(line[i]) {
			i++
		}
	}
	awaited := r.awaited
	r.awaited, r.fileIsFresh, r.plain = "", false, r.function != nil
	// Valgrind does not move the base on the line after a call or a jump,
	// though its manual says that it does.
	if awaited == "" || !r.valgrind {
		r.base = at
	}
	if awaited == "jump=" && i == len(line) {
		return false, nil
	}
	isCall := awaited == "calls="
	if err := r.costs(line, i, rec, !isCall); err != nil {
		return false, err
	}
	if r.function == nil {
		unknown, _ := r.names.lookup([]byte("???"), "", false)
		r.function = r.intern(unknown, r.file, r.object)
	}
	r.place(rec, &at)
	if isCall {
		file, object := r.file, r.object
		if r.calleeFile != nil {
			file = r.calleeFile.text
		}
		if r.calleeOb != nil {
			object = r.calleeOb.text
		}
		rec.Callee, rec.Calls = r.intern(r.callee, file, object), r.calls
		r.calleeFile, r.calleeOb = nil, nil
	}
	return true, nil
}

func (r *Reader) place(rec *Record, at *[maxPositions]uint64) {
	rec.Part, rec.Function, rec.File = r.part, r.function, r.file
	rec.Address, rec.Line, rec.Callee, rec.Calls = 0, 0, nil, 0
	if r.addressAt >= 0 && r.wantsAddresses() {
		rec.Address = at[r.addressAt]
	}
	if r.lineAt >= 0 && at[r.lineAt] <= math.MaxInt32 {
		rec.Line = int(at[r.lineAt])
	}
}

func (r *Reader) costs(line []byte, i int, rec *Record, self bool) error {
	if events := len(r.part.Events); len(rec.Costs) != events {
		rec.Costs = append(rec.Costs[:0], make([]int64, events)...)
	}
	costs := rec.Costs
	clear(costs)
	for e := 0; i < len(line); e++ {
		if e >= len(costs) {
			return fmt.Errorf("damaged: %s has more costs than the %d on the events: line", quote(line), len(costs))
		}
		var v uint64
		sign, ok := line[i], true
		switch sign {
		case '.':
			i++
		case '-', '+':
			v, i, ok = number(line, i+1)
		default:
			v, i, ok = number(line, i)
		}
		// Callgrind finds a call's cost by subtraction, and prints it unsigned. If the
		// counters were zeroed during the call, that can go below zero, which says nothing of the cost.
		if !self && v > maxCost && sign != '-' {
			v = 0
		}
		if !ok || v > maxCost || i < len(line) && !isSpace(line[i]) {
			return fmt.Errorf("damaged: a cost in %s is not a whole number below 2^63", quote(line))
		}
		if costs[e] = int64(v); sign == '-' {
			costs[e] = -costs[e]
		}
		if self {
			if r.headroom -= int64(v); r.headroom < 0 {
				return errors.New("the costs add up to 2^63 or more, which is the limit")
			}
		}
		for i < len(line) && isSpace(line[i]) {
			i++
		}
	}
	return nil
}

// number reads a decimal or hexadecimal number at b[i], and returns its end.
func number(b []byte, i int) (v uint64, end int, ok bool) {
	start := i
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		if v >= math.MaxUint64/10 && (v > math.MaxUint64/10 || b[i]-'0' > math.MaxUint64%10) {
			return 0, i, false
		}
		v = v*10 + uint64(b[i]-'0')
	}
	if v == 0 && i == start+1 && i < len(b) && b[i]|0x20 == 'x' {
		return hexadecimal(b, i+1)
	}
	return v, i, i > start
}

func hexadecimal(b []byte, i int) (v uint64, end int, ok bool) {
	start := i
	for ; i < len(b); i++ {
		digit := b[i] - '0'
		if digit > 9 {
			if digit = (b[i] | 0x20) - 'a'; digit > 5 {
				break
			}
			digit += 10
		}
		if v>>60 != 0 {
			return 0, i, false
		}
		v = v<<4 | uint64(digit)
	}
	return v, i, i > start
}
