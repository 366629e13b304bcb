package camera

import (
	"strings"
	"testing"
)

func TestKeyFramesCarryTheLatestParameterSets(t *testing.T) {
	const sps, newSPS, pps, idr, slice = "\x67a", "\x67b", "\x68a", "\x65a", "\x41a"
	u := newUnits(h264Role, []byte(sps), []byte(pps))
	for i, c := range []struct {
		in, want string
		key      bool
	}{
		{slice, slice, false},
		{idr, sps + " " + pps + " " + idr, true},
		{newSPS, "", false},
		{slice, newSPS + " " + pps + " " + slice, true},
		{slice, slice, false},
	} {
		data, key := u.join([][]byte{nil, []byte(c.in)}, nil)
		if got := strings.TrimSpace(strings.ReplaceAll(string(data), "\x00\x00\x00\x01", " ")); got != c.want || key != c.key {
			t.Errorf("unit %d: got %q, key %v", i, got, key)
		}
	}
}
