package symbols

import "slices"

// Alike returns a function that maps addresses to fewer ones with the same
// frames, or nil if there is no DWARF. The function is not safe for concurrent use.
func (o *Object) Alike() func(address uint64) uint64 {
	if !o.HasDWARF() {
		return nil
	}
	byAddress, latest := map[uint64]uint64{}, map[Frame]uint64{}
	return func(address uint64) uint64 {
		alike, ok := byAddress[address]
		if ok {
			return alike
		}
		if frames := o.Frames(address); frames != nil {
			if alike, ok = latest[frames[0]]; !ok || !slices.Equal(o.Frames(alike), frames) {
				alike, latest[frames[0]] = address, address
			}
		}
		byAddress[address] = alike
		return alike
	}
}
