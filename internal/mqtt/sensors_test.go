package mqtt

import (
	"maps"
	"slices"
	"testing"
	"time"
)

func TestCamerasThatHaveLongBeenSilentAreForgotten(t *testing.T) {
	p, began := &Publisher{cameras: map[string]*camera{}}, time.Now()
	p.note("gone", standing{}, began)
	p.note("quiet", standing{}, began.Add(forgetAfter/2))
	p.note("lobby", standing{}, began.Add(forgetAfter+time.Second))
	if left := slices.Sorted(maps.Keys(p.cameras)); !slices.Equal(left, []string{"lobby", "quiet"}) {
		t.Errorf("%v are left", left)
	}
}
