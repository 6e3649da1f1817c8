package terminal

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALogFileGetsALineEveryHalfMinute(t *testing.T) {
	t.Setenv("ATTRIB_PROGRESS", "")
	synctest.Test(t, func(t *testing.T) {
		var file strings.Builder
		log := NewLog(&file)
		log.Begin("building c", 0)
		time.Sleep(25 * time.Second)
		log.Begin("counting", 3)
		log.Step()
		time.Sleep(10 * time.Second)
		log.Step()
		time.Sleep(30 * time.Second)
		log.Begin("timing", 0)
		time.Sleep(30 * time.Second)
		log.End()
		time.Sleep(time.Hour)
		want := "attrib: after 30s: counting, 1 of 3 done\nattrib: after 1m0s: counting, 2 of 3 done\nattrib: after 1m30s: timing\n"
		if file.String() != want {
			t.Errorf("got\n%swant\n%s", &file, want)
		}
	})
}
