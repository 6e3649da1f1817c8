package bignum

import (
	"bytes"
	"fmt"
	"log"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func ExampleWriteCatalog() {
	var catalog strings.Builder
	if err := WriteCatalog(&catalog); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.SplitN(catalog.String(), "\t", 5)[:4])
	// Output: [integer.add.64 integer add 64]
}

func rows(t *testing.T) map[string][]string {
	t.Helper()
	var catalog bytes.Buffer
	if err := WriteCatalog(&catalog); err != nil {
		t.Fatal(err)
	}
	byID := map[string][]string{}
	for line := range strings.Lines(catalog.String()) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if byID[row[0]] != nil {
			t.Errorf("%s is there twice", row[0])
		}
		byID[row[0]] = row
	}
	return byID
}

func TestShape(t *testing.T) {
	all := rows(t)
	areas := map[string]bool{}
	for id, row := range all {
		area, _, _ := strings.Cut(id, ".")
		areas[area] = true
		if area != "batch" {
			continue
		}
		if n := strings.Count(row[5], ",") + 1; n != 1000 {
			t.Errorf("%s has %d elements", id, n)
		}
		twin := all["batch."+strings.TrimSuffix(row[2], "_loop")+"_loop."+row[3]]
		if twin == nil || !slices.Equal(twin[5:], row[5:]) {
			t.Errorf("%s has no loop on the same operands", id)
		}
	}
	if len(all) < 480 || len(areas) != 12 {
		t.Errorf("%d cases in %d areas", len(all), len(areas))
	}
}

func TestFloatsAreExactAtTheirPrecision(t *testing.T) {
	for id, row := range rows(t) {
		if family := row[1]; family == "text" || family == "rational" || strings.HasPrefix(family, "integer") {
			continue
		}
		bits, _ := strconv.Atoi(row[3])
		for _, text := range strings.FieldsFunc(strings.Join(row[5:], ","), func(r rune) bool { return r == ',' || r == ';' }) {
			value, ok := new(big.Rat).SetString(text)
			if !ok || new(big.Float).SetPrec(uint(bits)).SetRat(value).Acc() != big.Exact {
				t.Fatalf("%s: %.40s… is rounded at %d bits", id, text, bits)
			}
		}
	}
}

func TestPrimesArePrime(t *testing.T) {
	all := rows(t)
	for _, bits := range []int{64, 256, 1024} {
		p, _ := new(big.Int).SetString(all[fmt.Sprint("number_theory.is_prime.", bits)][5], 10)
		if p.BitLen() != bits || !p.ProbablyPrime(2) {
			t.Errorf("%v is not a prime of %d bits", p, bits)
		}
	}
}

func TestOtherCasesLeaveOperandsAlone(t *testing.T) {
	all, whole := rows(t), series
	defer func() { series = whole }()
	series = slices.Clone(whole[1:20])
	slices.Reverse(series)
	for id, row := range rows(t) {
		if !slices.Equal(row, all[id]) {
			t.Errorf("%s changed", id)
		}
	}
}
