package main

import (
	"fmt"
	"math/rand/v2"
)

const functions = 8

// contextFile is as Valgrind writes with --dump-instr=yes --cache-sim=yes and
// --separate-callers=2. Each function calls the next three.
func contextFile() []byte {
	draw := rand.New(rand.NewPCG(1, 2))
	file := []byte("creator: callgrind-3.19.0\npositions: instr line\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\nfl=(1) app.cc\n")
	ids := map[[3]int]int{}
	name := func(stack [3]int) string {
		if id, ok := ids[stack]; ok {
			return fmt.Sprintf("(%d)", id)
		}
		ids[stack] = len(ids) + 1
		return fmt.Sprintf("(%d) app::step%d(int)'app::step%d(int)'app::step%d(int)", len(ids), stack[0], stack[1], stack[2])
	}
	for context := range functions * 9 {
		outer := context / 9
		caller := outer + 1 + context/3%3
		f := caller + 1 + context%3
		file = fmt.Appendf(file, "fn=%s\n%#x %d 1\n", name([3]int{f, caller, outer}), 0x1000*f, 20*f)
		for callee := f + 1; callee <= f+3; callee++ {
			for i := range 10 {
				n := 1 + draw.IntN(500)
				file = fmt.Appendf(file, "+%d %s %d", 1+draw.IntN(7), []string{"*", "*", "*", "+1"}[i%4], n)
				for range draw.IntN(4) {
					file = fmt.Appendf(file, " %d", draw.IntN(n))
				}
				file = append(file, '\n')
			}
			file = fmt.Appendf(file, "cfn=%s\ncalls=2 %#x 1\n* * %d 90 40\n", name([3]int{callee, f, caller}), 0x1000*callee, draw.IntN(50_000))
		}
	}
	return append(file, "totals: 0\n"...)
}

// xdebugFile has a block for every call, and no contexts.
func xdebugFile() []byte {
	draw := rand.New(rand.NewPCG(3, 4))
	file := []byte("creator: xdebug 3.2.0\nevents: Time_(10ns) Memory_(bytes)\nfl=(1) /srv/app.php\n")
	for f := range functions + 3 {
		file = fmt.Appendf(file, "fn=(%d) App->step%d\n", f, f)
	}
	for range 300 {
		f := draw.IntN(functions)
		callee := f + 1 + draw.IntN(3)
		file = fmt.Appendf(file, "fl=(1)\nfn=(%d)\n%d %d %d\n", f, 10*f, draw.IntN(900), 8*draw.IntN(20))
		file = fmt.Appendf(file, "cfl=(1)\ncfn=(%d)\ncalls=1 0 0\n%d %d 0\n\n", callee, 9*f+callee, draw.IntN(9000))
	}
	return append(file, "summary: 0\n"...)
}
