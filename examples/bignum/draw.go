package bignum

import (
	"crypto/sha256"
	"math/big"
	"math/rand/v2"
)

const seed = "bignum 1"

// A draw is the random stream of one case. ChaCha8's output is specified, so
// it is the same with every Go release.
type draw struct{ stream *rand.ChaCha8 }

func newDraw(id string) draw {
	return draw{rand.NewChaCha8(sha256.Sum256([]byte(seed + "\x00" + id)))}
}

func power2(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

// natural has exactly so many bits.
func (d draw) natural(bits int) *big.Int {
	random := make([]byte, (bits+7)/8)
	_, _ = d.stream.Read(random) // never fails
	n := new(big.Int).SetBytes(random)
	n.Rsh(n, uint(8*len(random)-bits))
	return n.SetBit(n, bits-1, 1)
}

func (d draw) odd(bits int) *big.Int {
	n := d.natural(bits)
	return n.SetBit(n, 0, 1)
}

// coprime returns two numbers with no common factor; q is odd.
func (d draw) coprime(pBits, qBits int) (p, q *big.Int) {
	for {
		p, q = d.natural(pBits), d.odd(qBits)
		if new(big.Int).GCD(nil, nil, p, q).BitLen() == 1 {
			return p, q
		}
	}
}

func (d draw) integer(bits int) string { return d.natural(bits).String() }

func (d draw) hex(bits int) string { return d.natural(bits).Text(16) }

func fraction(p, q *big.Int) string { return p.String() + "/" + q.String() }

func (d draw) rational(bits int) string { return fraction(d.coprime(bits, bits)) }

func (d draw) largeRational(bits int) string { return fraction(d.coprime(2*bits, bits)) }

// float lies in (1, 2), where every function is defined, and needs all of its
// bits and no more.
func (d draw) float(bits int) string { return fraction(d.odd(bits), power2(bits-1)) }

// ball has a radius of half a unit in the midpoint's last place.
func (d draw) ball(bits int) string {
	return d.float(bits) + ";" + fraction(big.NewInt(1), power2(bits))
}

func (d draw) decimal(bits int) string {
	text := d.integer(bits + 16)
	return text[:1] + "." + text[1:digits(bits)] + "e-7"
}
