package assembly

import (
	"fmt"
	"strings"
	"testing"
)

// The bytes are what GNU as gives.
func TestDecode(t *testing.T) {
	const at = 0x1000
	for source, test := range map[string]struct {
		decoder decoder
		code    string
		want    decoded
	}{
		"endbr64":                  {decodeAMD64, "\xf3\x0f\x1e\xfa", decoded{length: 4}},
		"vzeroupper":               {decodeAMD64, "\xc5\xf8\x77\xc3", decoded{length: 3}},
		"jne .-2":                  {decodeAMD64, "\x75\xfc", decoded{length: 2, flow: branches, target: at - 2}},
		"call *0x10(%rip)":         {decodeAMD64, "\xff\x15\x10\x00\x00\x00", decoded{length: 6, flow: calls, slot: at + 0x16}},
		"vpaddd %ymm0,%ymm1,%ymm2": {decodeAMD64, "\xc5\xf5\xfe\xd0", decoded{length: 4, vector: true}},
		"addsd %xmm1,%xmm0":        {decodeAMD64, "\xf2\x0f\x58\xc1", decoded{length: 4}},
		"pxor %xmm0,%xmm0":         {decodeAMD64, "\x66\x0f\xef\xc0", decoded{length: 4}},
		"rep stosb":                {decodeAMD64, "\xf3\xaa", decoded{length: 2, repeat: true}},
		"nothing":                  {decodeAMD64, "", decoded{length: 1, flow: stops}},
		"b.ne .-4":                 {decodeARM64, "\xe1\xff\xff\x54", decoded{length: 4, flow: branches, target: at - 4}},
		"bl .+8":                   {decodeARM64, "\x02\x00\x00\x94", decoded{length: 4, flow: calls, target: at + 8}},
		"add v0.4s,v1.4s,v2.4s":    {decodeARM64, "\x20\x84\xa2\x4e", decoded{length: 4, vector: true}},
	} {
		got := test.decoder([]byte(test.code), at, false)
		if got.target != 0 && !strings.HasSuffix(got.text, fmt.Sprintf(" %#x", got.target)) {
			t.Errorf("%s is written without its target: %s", source, got.text)
		}
		got.op, got.kinds, got.text = "", "", ""
		if got != test.want {
			t.Errorf("%s: got %+v, want %+v", source, got, test.want)
		}
	}
}

func TestAbridgedKeepsTheLoopAndItsSurroundings(t *testing.T) {
	var l Listing
	for i := range 100 {
		l.Rows = append(l.Rows, Row{CostNow: 1})
		if i >= 50 && i < 55 {
			l.Rows[i].CostNow = 1000
		}
	}
	for i, row := range l.Abridged().Rows {
		if want := i < 47 || i >= 58; row.Minor != want {
			t.Errorf("row %d is minor: %v", i, row.Minor)
		}
	}
}
