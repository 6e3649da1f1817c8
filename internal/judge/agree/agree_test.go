package agree

import "testing"

func mustParse(t *testing.T, data string) Result {
	t.Helper()
	r, err := Parse([]byte(data))
	if err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return r
}

func ballOf(mid, rad string) string { return `{"ball":{"mid":"` + mid + `","rad":"` + rad + `"}}` }

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		agree bool
		path  string
		ratio float64
	}{
		{a: `{"integer":"010"}`, b: `{"integer":"+10"}`, agree: true},
		{a: `{"integer":"-3"}`, b: `{"numerator":"6","denominator":"-2"}`, agree: true},
		{a: `{"integer":"3"}`, b: `3.0`, agree: true},
		{a: `9007199254740993`, b: `9007199254740992`},
		{a: `{"integer":"3"}`, b: `{"text":"3"}`},
		{a: `{"text":"1.50e+01"}`, b: `{"text":"15"}`, agree: true},
		{a: `{"text":"1.51e+01"}`, b: `{"text":"15"}`},
		{a: `{"text":"0x10"}`, b: `{"text":"16"}`},
		{a: `{"text":"1e999999999"}`, b: `{"text":"10e999999998"}`},
		{a: `"1.0"`, b: `"1"`},
		{a: ballOf("1", "1/4"), b: ballOf("11/8", "1/8"), agree: true, ratio: 2},
		{a: ballOf("1", "1/4"), b: ballOf("1376/1000", "1/8"), ratio: 2},
		{a: ballOf("1", "1/4"), b: `{"numerator":"3","denominator":"4"}`, agree: true},
		{a: ballOf("1", "0"), b: ballOf("2", "0")},
		{a: ballOf("nan", "inf"), b: ballOf("2", "0"), agree: true},
		{a: ballOf("nan", "0"), b: ballOf("2", "1")},
		{a: `[` + ballOf("0", "3") + `,` + ballOf("0", "1") + `]`, b: `{"list":[` + ballOf("0", "1") + `,` + ballOf("0", "4") + `]}`, agree: true, ratio: 0.25},
		{a: `{"real":"1/2","imag":"2"}`, b: `{"real":0.5,"imag":{"integer":"2"}}`, agree: true},
		{a: `{"list":[1,{"real":1,"imag":2}]}`, b: `{"list":[1,{"real":1,"imag":3}]}`, path: "[1].imag"},
		{a: `{"list":[1]}`, b: `{"list":[1,1]}`},
		{a: `{"a":null,"b":[true]}`, b: `{"b":[true], "a":null}`, agree: true},
		{a: `{"a":null}`, b: `{"b":null}`},
		{a: `null`, b: `[]`},
	} {
		a, b := mustParse(t, c.a), mustParse(t, c.b)
		got := Compare(a, b)
		if (got.Difference == nil) != c.agree || got.RadiusRatio != c.ratio || !c.agree && got.Difference.Path != c.path {
			t.Errorf("%s against %s: %+v, ratio %v", c.a, c.b, got.Difference, got.RadiusRatio)
		}
		if (Compare(b, a).Difference == nil) != c.agree {
			t.Errorf("%s against %s depends on their order", c.a, c.b)
		}
	}
}

func TestIdenticalWantsTheSameBall(t *testing.T) {
	a := mustParse(t, ballOf("1", "1/4"))
	if d := Identical(a, mustParse(t, ballOf("2/2", "0.25"))); d != nil {
		t.Errorf("another spelling differs: %+v", d)
	}
	if d := Identical(a, mustParse(t, ballOf("1", "1/2"))); d == nil || d.A != "1 ± 1/4" || d.B != "1 ± 1/2" {
		t.Errorf("a wider ball: %+v", d)
	}
}

func TestMalformedResults(t *testing.T) {
	for _, data := range []string{`{"integer":"12x"}`, `{"numerator":"1","denominator":"0"}`, ballOf("1", "-1"), `[{"integer":""}]`, `{`} {
		if _, err := Parse([]byte(data)); err == nil {
			t.Errorf("%s was accepted", data)
		}
	}
}

func FuzzResultAgreesWithItself(f *testing.F) {
	f.Add(`{"list":[{"real":"1/2","imag":"nan"},{"text":"1e5"},{"integer":7},` + ballOf("1", "inf") + `]}`)
	f.Add(taggedBall("finite", taggedFloat("-", 5, 2, 3), scaledFloat(1, -9)))
	f.Fuzz(func(t *testing.T, data string) {
		if r, err := Parse([]byte(data)); err == nil && (Compare(r, r).Difference != nil || Identical(r, r) != nil) {
			t.Errorf("%s differs from itself", data)
		}
	})
}
