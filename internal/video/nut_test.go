package video

import (
	"bufio"
	"bytes"
	"os/exec"
	"strings"
	"testing"
)

func FuzzNUTReaderEnds(f *testing.F) {
	seed, err := exec.Command("ffmpeg", strings.Fields("-v error -f lavfi -i testsrc2=s=16x8:d=0.2 -pix_fmt gray -c:v rawvideo -f nut -")...).Output()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add(seed[:60])
	f.Add(bytes.Repeat([]byte{'N', 0xff}, 40))
	f.Fuzz(func(t *testing.T, data []byte) {
		n := nutReader{r: bufio.NewReaderSize(bytes.NewReader(data), nutMaxPacket)}
		for range len(data) + 1 {
			_, size, err := n.next()
			if err != nil {
				return
			}
			n.skip(int(size))
		}
		t.Error("more frames than bytes")
	})
}
