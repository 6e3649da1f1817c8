package agree

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// A number is an exact value, a ball, or something that is not finite.
type number struct {
	mid, rad  *big.Rat // nil if special is set
	special   string   // "inf", "-inf", "nan" or "unbounded"
	unbounded bool     // a ball that holds everything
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

func ball(mid, rad string) (number, error) {
	n, err := exact(mid)
	if err != nil {
		return n, err
	}
	radius, err := exact(rad)
	if err != nil {
		return n, err
	}
	n.spelling = mid + " ± " + rad
	switch {
	case radius.special == "inf":
		return number{special: "unbounded", unbounded: true, spelling: n.spelling}, nil
	case radius.mid == nil || radius.mid.Sign() < 0:
		return n, fmt.Errorf("the result is a ball with the radius %.60s", rad)
	}
	n.rad = radius.mid
	return n, nil
}

// fields returns an object's values if it has just these keys, and each holds
// a string or a number.
func fields(value any, keys ...string) (values []string, ok bool) {
	object, _ := value.(map[string]any)
	if len(object) != len(keys) {
		return nil, false
	}
	for _, key := range keys {
		switch field := object[key].(type) {
		case string:
			values = append(values, field)
		case json.Number:
			values = append(values, field.String())
		default:
			return nil, false
		}
	}
	return values, true
}

// read replaces the protocol's forms in decoded JSON by numbers, texts and lists.
func read(raw any) (value any, err error) {
	switch v := raw.(type) {
	case json.Number:
		return exact(v.String())
	case []any:
		for i := range v {
			if v[i], err = read(v[i]); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		return readObject(v)
	}
	return raw, nil
}

func readObject(object map[string]any) (value any, err error) {
	if f, ok := fields(object, "integer"); ok {
		return exact(f[0])
	}
	if f, ok := fields(object, "numerator", "denominator"); ok {
		return exact(f[0] + "/" + f[1])
	}
	if f, ok := fields(object, "text"); ok {
		return text(f[0]), nil
	}
	if f, ok := fields(object["ball"], "mid", "rad"); ok && len(object) == 1 {
		return ball(f[0], f[1])
	}
	if list, ok := object["list"].([]any); ok && len(object) == 1 {
		return read(list)
	}
	if f, ok := fields(object, "real", "imag"); ok {
		re, errRe := exact(f[0])
		im, errIm := exact(f[1])
		if errRe == nil && errIm == nil {
			return map[string]any{"real": re, "imag": im}, nil
		}
	}
	for key, field := range object {
		if object[key], err = read(field); err != nil {
			return nil, err
		}
	}
	return object, nil
}
