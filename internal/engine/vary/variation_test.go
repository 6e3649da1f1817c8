package vary

import "testing"

func TestEachLowBitOfAnAddressFlips(t *testing.T) {
	for address := range 1 << 15 {
		if flipped := (address ^ (address + third)) | (address ^ (address + 2*third)); flipped&0x7fff != 0x7fff {
			t.Fatalf("of %#x, only the bits %#x flip", address, flipped)
		}
	}
}
