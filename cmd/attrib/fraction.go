package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A fractionValue is a flag that is given as 2% or as 0.02.
type fractionValue struct {
	value  *float64
	chance bool // strictly between 0 and 1
}

func (f *fractionValue) Type() string { return "fraction" }

func (f *fractionValue) String() string {
	if f.chance {
		return fmt.Sprint(*f.value)
	}
	return fmt.Sprintf("%.6g%%", 100**f.value)
}

func (f *fractionValue) Set(text string) error {
	digits, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case err != nil || !(v >= 0 && v < 1e9):
		return errors.New("give a percentage, such as 2%, or a fraction, such as 0.02")
	case percent:
		v /= 100
	case v >= 1:
		return fmt.Errorf("as a fraction that is %v%%; if you mean %v%%, write the %% sign", 100*v, v)
	}
	if f.chance && (v == 0 || v >= 1) {
		return errors.New("a chance must lie between 0 and 1, such as 0.05")
	}
	*f.value = v
	return nil
}
