package agree

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func tagged(family, rest string) string {
	return fmt.Sprintf(`{"version":1,"family":%q,%s}`, family, rest)
}

func taggedFloat(sign string, significand, exponent, precision int64) string {
	return tagged("float", fmt.Sprintf(`"precision":"%d","emin":"-99","emax":"99","class":"finite","sign":%q,"significand":"%d","exponent":"%d"`, precision, sign, significand, exponent))
}

func taggedSpecial(class, sign string) string {
	return tagged("float", fmt.Sprintf(`"precision":"53","class":%q,"sign":%q,"significand":"0","exponent":"0"`, class, sign))
}

func scaledFloat(significand, exponent int64) string {
	return fmt.Sprintf(`{"class":"finite","significand":"%d","exponent":%d}`, significand, exponent)
}

func taggedBall(kind, mid, rad string) string {
	return tagged("ball", fmt.Sprintf(`"kind":%q,"midpoint":%s,"radius":%s`, kind, mid, rad))
}

// The spellings in one row are one value, and no two rows agree.
func TestEncodings(t *testing.T) {
	half := taggedFloat("+", 4, 0, 3)
	rows := [][]string{
		{`12`, `{"integer":"12"}`, tagged("integer", `"value":"12"`), taggedFloat("+", 6, 4, 3), scaledFloat(3, 2)},
		{`-2.5`, tagged("rational", `"numerator":"-5","denominator":"2"`), taggedFloat("-", 5<<50, 2, 53), scaledFloat(-5, -1)},
		{`2.5`, taggedFloat("+", 5, 2, 3), scaledFloat(10, -2)},
		{taggedSpecial("zero", "+"), `{"class":"zero","negative":false}`},
		{taggedSpecial("zero", "-"), `{"class":"zero","negative":true}`},
		{taggedSpecial("infinity", "+"), `{"class":"inf","negative":false}`},
		{taggedSpecial("infinity", "-"), `{"class":"inf","negative":true}`},
		{taggedSpecial("nan", "+"), `{"class":"nan"}`, `{"class":"nan","negative":true}`},
		{taggedFloat("+", 6, 1<<61+3, 3), scaledFloat(3, 1<<61+1)},
		{scaledFloat(3, 1<<61)},
		{tagged("complex", `"real":`+half+`,"imag":`+taggedFloat("-", 4, 1, 3)), `{"real":"1/2","imag":` + scaledFloat(-1, 0) + `}`},
		{tagged("list", `"list":[`+half+`]`), `{"list":[` + scaledFloat(1, -1) + `]}`, `[0.5]`},
		{taggedBall("finite", taggedFloat("+", 7, 3, 3), half), ballOf("7", "1/2")},
		{tagged("text", `"text":"x"`), `{"text":"x"}`},
		// Keys of other JSON are data, whatever they are called.
		{`{"text":"x","version":2}`},
		{`{"value":"12"}`},
		{tagged("a", `"name":"x"`)},
		{tagged("b", `"name":"x"`)},
		{tagged("integer", `"value":"12","remainder":"1"`)},
		{`{"class":"zero","name":"x"}`},
	}
	for i, row := range rows {
		for j, other := range rows {
			for _, a := range row {
				for _, b := range other {
					x, y := mustParse(t, a), mustParse(t, b)
					if (Compare(x, y).Difference == nil) != (i == j) || (Identical(x, y) == nil) != (i == j) {
						t.Errorf("%s against %s: %+v", a, b, Compare(x, y).Difference)
					}
				}
			}
		}
	}
}

func TestZeroWithoutASignAgreesWithBoth(t *testing.T) {
	for _, sign := range []string{"+", "-"} {
		if d := Compare(mustParse(t, `{"integer":"0"}`), mustParse(t, taggedSpecial("zero", sign))).Difference; d != nil {
			t.Errorf("%s0: %+v", sign, d)
		}
	}
}

func TestBallsThatHoldEverything(t *testing.T) {
	infinite := taggedSpecial("infinity", "+")
	unbounded := mustParse(t, taggedBall("unbounded", taggedSpecial("zero", "+"), infinite))
	indeterminate := mustParse(t, taggedBall("indeterminate", taggedSpecial("nan", "+"), infinite))
	if Identical(unbounded, mustParse(t, ballOf("3", "inf"))) != nil || Identical(indeterminate, mustParse(t, ballOf("nan", "inf"))) != nil {
		t.Error("the two encodings differ")
	}
	if Compare(unbounded, mustParse(t, `5`)).Difference != nil || Identical(unbounded, indeterminate) == nil {
		t.Error("an unbounded ball must hold 5, and is not the indeterminate one")
	}
}

func TestFloatsAgainstFloat64(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 7))
	for range 200 {
		x := math.Ldexp(1+random.Float64(), random.IntN(400)-200)
		fraction, exponent := math.Frexp(x)
		significand := int64(fraction * (1 << 53))
		want := mustParse(t, ballOf(new(big.Rat).SetFloat64(-x).String(), "0"))
		if d := Compare(mustParse(t, taggedFloat("-", significand, int64(exponent), 53)), want).Difference; d != nil {
			t.Fatalf("%v: %+v", x, d)
		}
		if Compare(mustParse(t, scaledFloat(-significand-1, int64(exponent)-53)), want).Difference == nil {
			t.Fatalf("%v agrees with the next float", x)
		}
	}
}

func TestMalformedFloats(t *testing.T) {
	for _, data := range []string{taggedFloat("minus", 1, 1, 1), `{"class":"finite","significand":"1.5","exponent":0}`, `{"class":"finite","significand":"1"}`} {
		if _, err := Parse([]byte(data)); err == nil {
			t.Errorf("%s was accepted", data)
		}
	}
}

func TestMajority(t *testing.T) {
	for _, c := range []struct {
		results []string
		want    []bool
	}{
		{[]string{`1`, `2`, `1.0`}, []bool{true, false, true}},
		{[]string{`1`, `2`}, []bool{false, false}},
		{[]string{`1`, `1`, `2`, `2`}, []bool{false, false, false, false}},
		{[]string{ballOf("0", "1"), ballOf("2", "1"), ballOf("4", "1")}, []bool{false, false, false}},
	} {
		var results []Result
		for _, data := range c.results {
			results = append(results, mustParse(t, data))
		}
		if got := Majority(results); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v", c.results, got)
		}
	}
}
