module github.com/attrib/attrib/examples/bignum

go 1.24
