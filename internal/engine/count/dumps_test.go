package count

import "testing"

func TestOnlyAWholeDumpStatesItsTotal(t *testing.T) {
	const dump = "events: Ir Dr\nsummary: 120 7\n\nfn=f\n1 120 7\n\ntotals: 120 7\n"
	if total, ok := statedTotal([]byte(dump)); !ok || total != 120 {
		t.Errorf("got %d, %v", total, ok)
	}
	for n := range len(dump) {
		if _, ok := statedTotal([]byte(dump[:n])); ok {
			t.Errorf("%q is taken for whole", dump[:n])
		}
	}
}
