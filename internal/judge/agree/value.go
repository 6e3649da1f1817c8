package agree

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// A number is an exact value, a ball, or something that is not finite.
type number struct {
	mid, rad  *big.Rat // nil if special is set
	special   string   // "inf", "-inf", "nan", "unbounded", "indeterminate", or a float too large to write out
	unbounded bool     // a ball that holds everything
	zeroSign  int      // 1 or -1 for a zero whose encoding gives it a sign
	spelling  string
}

// MarshalText lets a number inside a list or an object show in a message.
func (n number) MarshalText() ([]byte, error) { return []byte(n.spelling), nil }

// A text is printed output, which may be a decimal number.
type text string

func (t text) same(other text) bool {
	if t == other {
		return true
	}
	a, b := decimal(string(t)), decimal(string(other))
	return a != nil && b != nil && a.Cmp(b) == 0
}

// big.Rat also reads hexadecimal, octal and underscores, which would make
// unlike texts equal. An exponent is kept short because its power is computed.
var decimalText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*\d{1,5})?$`)

func decimal(s string) *big.Rat {
	if !decimalText.MatchString(s) {
		return nil
	}
	value, _ := new(big.Rat).SetString(s)
	return value
}

// exact reads "123", "1.5e3", "p/q", "inf" or "nan".
func exact(s string) (number, error) {
	n := number{spelling: s}
	switch word := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(s), "+"), "inity"); word {
	case "inf", "-inf", "nan":
		n.special = word
		return n, nil
	}
	p, q, isFraction := strings.Cut(s, "/")
	n.mid, n.rad = decimal(p), new(big.Rat)
	if n.mid != nil && !isFraction {
		return n, nil
	}
	if divisor := decimal(q); n.mid != nil && divisor != nil && divisor.Sign() != 0 {
		n.mid.Quo(n.mid, divisor)
		return n, nil
	}
	return n, fmt.Errorf("the result holds %.60q, which is not a number", s)
}

// ball joins a midpoint and a radius.
func ball(mid, rad number) (number, error) {
	spelling := mid.spelling + " ± " + rad.spelling
	switch {
	case rad.special == "inf" && mid.special == "nan":
		return wholeLine("indeterminate", spelling), nil
	case rad.special == "inf":
		return wholeLine("unbounded", spelling), nil
	case rad.mid == nil || rad.mid.Sign() < 0:
		return number{}, fmt.Errorf("the result is a ball with the radius %.60s", rad.spelling)
	}
	return number{mid: mid.mid, rad: rad.mid, special: mid.special, spelling: spelling}, nil
}

// wholeLine is a ball that rules out no value.
func wholeLine(kind, spelling string) number {
	return number{special: kind, unbounded: true, spelling: spelling}
}

// maxShift bounds the power of two that is computed, since an exponent may have 62 bits.
const maxShift = 1 << 22

// dyadic returns significand × 2^exponent, for a significand that is not zero. It is
// spelt in lowest terms, so that two encodings' spellings can be set side by side.
func dyadic(significand, exponent *big.Int) number {
	zeros := significand.TrailingZeroBits()
	odd := new(big.Int).Rsh(significand, zeros)
	power := new(big.Int).Add(exponent, big.NewInt(int64(zeros)))
	n := number{spelling: fmt.Sprintf("%d × 2^%d", odd, power)}
	if power.CmpAbs(big.NewInt(maxShift)) > 0 {
		n.special = n.spelling
		return n
	}
	n.mid, n.rad = new(big.Rat), new(big.Rat)
	if shift := power.Int64(); shift >= 0 {
		n.mid.SetInt(odd.Lsh(odd, uint(shift)))
	} else {
		n.mid.SetFrac(odd, new(big.Int).Lsh(big.NewInt(1), uint(-shift)))
	}
	return n
}
