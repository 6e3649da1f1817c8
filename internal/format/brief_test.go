package format

import (
	"fmt"
	"strings"
	"testing"
)

func TestShortKeepsTheTypeAndTheMethod(t *testing.T) {
	for name, want := range map[string]string{
		"example.com/a/v2/set.(*Set).Add":           "set.(*Set).Add",
		"slices.Index[go.shape.[]int,go.shape.int]": "slices.Index[…]",
		"std::__cxx11::basic_string<char, std::char_traits<char> >::_M_create(unsigned long&, unsigned long)": "std::basic_string<…>::_M_create(…)",
		"bool geometry::operator< <geometry::point<double, 3> >(point const&, point const&)":                  "geometry::operator< <…>(…)",
		"(anonymous namespace)::parser<std::vector<int> >::operator()(std::size_t) const":                     "parser<…>::operator()(…) const",
		"<alloc::vec::Vec<some::long::Type> as core::ops::drop::Drop>::drop":                                  "alloc::vec::Vec<…>::drop",
		"std::unique_ptr<some::long::name::of::a::type>::operator->() const":                                  "std::unique_ptr<…>::operator->() const",
		"example.com/lru/v2.(*Cache[go.shape.int]).Get":                                                       "lru.(*Cache[…]).Get",
		"gopkg.in/yaml%2ev3.Marshal":                                             "yaml.Marshal",
		"<alloc::string::String>::push_str":                                      "alloc::string::String::push_str",
		"bench::_::<impl serde::ser::Serialize for bench::Table>::serialize":     "bench::Table::serialize",
		"a.cc:some::very::long::chain::of::namespaces::inner::Type::method(int)": "a.cc:chain::of::namespaces::inner::Type::method(…)",
		"f<int>(long)":             "f<int>(long)",
		"math/big.karatsuba":       "math/big.karatsuba",
		"num::operator/(num, num)": "num::operator/(num, num)",
	} {
		if got := Short(name, 50); got != want {
			t.Errorf("%s became %s, want %s", name, got, want)
		}
	}
}

func TestNamesNeverLookAlike(t *testing.T) {
	const clear = "std::vector<%s, std::allocator<%[1]s> >::clear()"
	names := []string{
		fmt.Sprintf(clear, "int"), fmt.Sprintf(clear, "long"), fmt.Sprintf(clear, "long*"),
		"example.com/a/set.Add", "example.com/b/set.Add", "example.com/a/set/v2.Add",
		strings.Repeat("x", 80) + "1" + strings.Repeat("x", 80), strings.Repeat("x", 80) + "2" + strings.Repeat("x", 80),
	}
	short, seen := Names(names, NarrowName), map[string]string{}
	for _, name := range names {
		if other, taken := seen[short[name]]; taken {
			t.Errorf("%s and %s are both %s", other, name, short[name])
		}
		seen[short[name]] = name
	}
	if got, want := short[names[0]], "std::vector<…>::clear() [int]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
