package format

import "testing"

func TestBriefShortensLongNames(t *testing.T) {
	for name, want := range map[string]string{
		"example.com/a/v2/set.(*Set).Add":           "set.(*Set).Add",
		"slices.Index[go.shape.[]int,go.shape.int]": "slices.Index[…]",
		"std::__cxx11::basic_string<char, std::char_traits<char> >::_M_create(unsigned long&, unsigned long)": "std::basic_string<…>::_M_create(…)",
		"bool geometry::operator< <geometry::point<double, 3> >(point const&, point const&)":                  "bool geometry::operator< <…>(…)",
		"(anonymous namespace)::parser<std::vector<int> >::operator()(std::size_t) const":                     "(anonymous namespace)::parser<…>::operator()(…) const",
		"<alloc::vec::Vec<some::long::Type> as core::ops::drop::Drop>::drop":                                  "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop",
		"std::unique_ptr<some::long::name::of::a::type>::operator->() const":                                  "std::unique_ptr<…>::operator->() const",
		"f<int>(long)":             "f<int>(long)",
		"math/big.karatsuba":       "math/big.karatsuba",
		"num::operator/(num, num)": "num::operator/(num, num)",
	} {
		if got := Brief(name); got != want {
			t.Errorf("%s became %s, want %s", name, got, want)
		}
	}
}
