package agree

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// A record is a JSON object that may be one of the protocol's encodings.
type record map[string]any

// is reports whether the record has just these keys.
func (r record) is(keys ...string) bool {
	return len(r) == len(keys) && r.within(keys...)
}

// within reports whether the record has no other keys than these.
func (r record) within(keys ...string) bool {
	for key := range r {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}

// scalar returns the text of a key that holds a string or a number.
func (r record) scalar(key string) (value string, ok bool) {
	switch field := r[key].(type) {
	case string:
		return field, true
	case json.Number:
		return field.String(), true
	}
	return "", false
}

// scalars returns the record's values if it has just these keys, and each is a scalar.
func (r record) scalars(keys ...string) (values []string, ok bool) {
	if !r.is(keys...) {
		return nil, false
	}
	for _, key := range keys {
		value, ok := r.scalar(key)
		if !ok {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

var numberFamilies = []string{"integer", "rational", "float", "complex", "ball", "complex_ball"}

// untagged returns the record without the keys that only name its type and format.
// A lone "version" stays, since it may be the very thing that was computed.
func (r record) untagged() record {
	family, named := r["family"].(string)
	if !named || r["version"] == nil && !slices.Contains(numberFamilies, family) {
		return r
	}
	rest := maps.Clone(r)
	delete(rest, "version")
	delete(rest, "family")
	if rest["class"] == nil {
		delete(rest, "precision")
	}
	return rest
}

// read replaces the protocol's encodings in decoded JSON by numbers, texts and lists.
func read(raw any) (any, error) {
	switch v := raw.(type) {
	case json.Number:
		return exact(v.String())
	case []any:
		list := make([]any, len(v))
		for i := range v {
			element, err := read(v[i])
			if err != nil {
				return nil, err
			}
			list[i] = element
		}
		return list, nil
	case map[string]any:
		return readObject(v)
	}
	return raw, nil
}

// readObject keeps every key of an object that is none of the encodings.
func readObject(object record) (any, error) {
	r := object.untagged()
	if f, ok := r.scalars("integer"); ok {
		return exact(f[0])
	}
	if f, ok := r.scalars("value"); ok && object["family"] == "integer" {
		return exact(f[0])
	}
	if f, ok := r.scalars("numerator", "denominator"); ok {
		return exact(f[0] + "/" + f[1])
	}
	if f, ok := r.scalars("text"); ok {
		return text(f[0]), nil
	}
	if list, ok := r["list"].([]any); ok && len(r) == 1 {
		return read(list)
	}
	inner, _ := r["ball"].(map[string]any)
	switch {
	case len(r) == 1 && record(inner).is("mid", "rad"):
		return readBall(inner["mid"], inner["rad"])
	case r.isFloat():
		return readFloat(r)
	case r["kind"] == "finite" && r.is("kind", "midpoint", "radius"):
		return readBall(r["midpoint"], r["radius"])
	case (r["kind"] == "unbounded" || r["kind"] == "indeterminate") && r.within("kind", "midpoint", "radius"):
		kind, _ := r.scalar("kind")
		return wholeLine(kind, kind), nil
	case r.is("real", "imag"):
		return readFields(r, readPart)
	}
	return readFields(object, read)
}

// readPart reads a part of a complex number, where a bare string may be a number too.
func readPart(raw any) (any, error) {
	if s, ok := raw.(string); ok {
		if n, err := exact(s); err == nil {
			return n, nil
		}
	}
	return read(raw)
}

func readFields(object record, read func(any) (any, error)) (map[string]any, error) {
	fields := map[string]any{}
	for key, raw := range object {
		field, err := read(raw)
		if err != nil {
			return nil, err
		}
		fields[key] = field
	}
	return fields, nil
}

func readNumber(raw any) (number, error) {
	value, err := readPart(raw)
	if err != nil {
		return number{}, err
	}
	n, ok := value.(number)
	if !ok {
		return n, fmt.Errorf("the result holds %.60s, which is not a number", spell(value))
	}
	return n, nil
}

func readBall(midpoint, radius any) (number, error) {
	mid, err := readNumber(midpoint)
	if err != nil {
		return mid, err
	}
	rad, err := readNumber(radius)
	if err != nil {
		return rad, err
	}
	return ball(mid, rad)
}

func (r record) isFloat() bool {
	class, _ := r["class"].(string)
	known := slices.Contains([]string{"zero", "inf", "infinity", "nan"}, class) || class == "finite" && r["significand"] != nil
	// The bounds emin and emax describe the float's format, and not its value.
	return known && r.within("class", "sign", "negative", "significand", "exponent", "precision", "emin", "emax")
}

// readFloat reads sign × significand × 2^(exponent − precision). An encoding
// without a sign or a precision has a signed significand, and a plain exponent.
func readFloat(r record) (number, error) {
	sign, err := r.sign()
	if err != nil {
		return number{}, err
	}
	minus := ""
	if sign < 0 {
		minus = "-"
	}
	switch r["class"] {
	case "nan":
		return exact("nan")
	case "inf", "infinity":
		return exact(minus + "inf")
	case "zero":
		return number{mid: new(big.Rat), rad: new(big.Rat), zeroSign: sign, spelling: minus + "0"}, nil
	}
	significand, err := r.integer("significand")
	if err != nil {
		return number{}, err
	}
	exponent, err := r.integer("exponent")
	if err != nil {
		return number{}, err
	}
	if r["precision"] != nil {
		precision, err := r.integer("precision")
		if err != nil {
			return number{}, err
		}
		exponent.Sub(exponent, precision)
	}
	if significand.Sign() == 0 {
		return exact("0")
	}
	if sign < 0 && significand.Sign() > 0 {
		significand.Neg(significand)
	}
	return dyadic(significand, exponent), nil
}

// sign returns 1 or -1, or 0 if the float gives no sign.
func (r record) sign() (int, error) {
	sign, _ := r.scalar("sign")
	switch {
	case sign == "-" || sign == "-1" || r["negative"] == true:
		return -1, nil
	case sign == "+" || sign == "1" || r["negative"] == false:
		return 1, nil
	case r["sign"] == nil && r["negative"] == nil:
		return 0, nil
	}
	return 0, fmt.Errorf(`the result holds the float %.100s; "sign" must be "+" or "-", and "negative" true or false`, spell(r))
}

func (r record) integer(key string) (*big.Int, error) {
	digits, _ := r.scalar(key)
	value, ok := new(big.Int).SetString(digits, 10)
	if !ok {
		return nil, fmt.Errorf("the result holds a float whose %s is %.60q, which is not a whole number", key, digits)
	}
	return value, nil
}
