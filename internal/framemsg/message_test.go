package framemsg

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
)

// pictures returns a 21×10 picture with luma 124 in each form that a sender may use.
func pictures(t testing.TB) map[string]*nats.Msg {
	size := image.Rect(0, 0, 21, 10)
	orange := color.RGBA{200, 100, 50, 255}
	all := map[string]*nats.Msg{
		"raw": {Header: nats.Header{"streamrec-size": {"21x10"}}, Data: bytes.Repeat([]byte{124}, 210)},
	}
	for name, picture := range map[string]draw.Image{
		"grey": image.NewGray(size), "colour": image.NewRGBA(size), "16-bit": image.NewRGBA64(size),
		"palette": image.NewPaletted(size, append(palette.WebSafe[:9:9], orange)),
	} {
		draw.Draw(picture, size, image.NewUniform(orange), image.Point{}, draw.Src)
		var asJPEG, asPNG bytes.Buffer
		if jpeg.Encode(&asJPEG, picture, &jpeg.Options{Quality: 100}) != nil || png.Encode(&asPNG, picture) != nil {
			t.Fatal("cannot encode", name)
		}
		all[name+" JPEG"], all[name+" PNG"] = &nats.Msg{Data: asJPEG.Bytes()}, &nats.Msg{Data: asPNG.Bytes()}
	}
	return all
}

func TestEveryFormGivesTheSameLuma(t *testing.T) {
	for name, msg := range pictures(t) {
		m, err := Parse(msg)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		f, err := m.Decode(0)
		if err != nil || f.Width != 21 || !bytes.Equal(f.Pix, bytes.Repeat([]byte{124}, 210)) {
			t.Errorf("%s: got %+v, error %v", name, f, err)
		}
	}
}

func TestBadMessagesAreRefusedBeforeDecoding(t *testing.T) {
	huge := pictures(t)["grey PNG"].Data
	binary.BigEndian.PutUint64(huge[16:], 60000<<32|60000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	baseline := pictures(t)["colour JPEG"].Data
	binary.BigEndian.PutUint32(baseline[bytes.Index(baseline, []byte{0xff, 0xc0})+5:], 4097<<16|4096)
	progressive := bytes.Replace(baseline, []byte{0xff, 0xc0}, []byte{0xff, 0xc2}, 1)
	for _, c := range []struct{ key, value, data, want string }{
		{"", "", "", "not a JPEG or PNG"},
		{"", "", "hello", "not a JPEG or PNG"},
		{"", "", string(huge), "60000×60000 is outside the limits"},
		{"", "", string(baseline), "4096×4097 is outside the limits"},
		{"", "", string(progressive), "4096×4097 is outside the limits"},
		{HeaderSize, "8193x1", strings.Repeat("a", 8193), "8193×1 is outside the limits"},
		{HeaderSize, "60000x60000", "a", "60000×60000 is outside the limits"},
		{HeaderSize, "4294967296x4294967296", "", "outside the limits"},
		{HeaderSize, "-1x-1", "a", "outside the limits"},
		{HeaderSize, "2x2", "abc", "has 4 bytes, not 3"},
		{HeaderSize, "big", "abc", "not a size like"},
		{HeaderTime, "noon", "", "not a time like"},
		{HeaderBreak, "<b>", "", "not gap, resized"},
	} {
		_, err := Parse(&nats.Msg{Header: nats.Header{c.key: {c.value}}, Data: []byte(c.data)})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %q: got %v, want %q", c.key, c.value, err, c.want)
		}
	}
}

// FuzzFramesHaveTheSizeThatWasChecked matters because the limits are applied to the headers alone.
func FuzzFramesHaveTheSizeThatWasChecked(f *testing.F) {
	f.Add("1x2", "2027-01-02T09:14:03.25+01:00", "gap", []byte("ab"))
	for _, msg := range pictures(f) {
		f.Add("", "", "", msg.Data)
		f.Add("", "", "", msg.Data[:len(msg.Data)-20])
	}
	f.Fuzz(func(t *testing.T, size, captured, cause string, data []byte) {
		m, err := Parse(&nats.Msg{Header: nats.Header{HeaderSize: {size}, HeaderTime: {captured}, HeaderBreak: {cause}}, Data: data})
		if err != nil {
			return
		}
		if m.width*m.height > MaxPixels {
			t.Fatalf("accepted %d×%d", m.width, m.height)
		} else if m.width*m.height > 1<<16 {
			return // too slow to fuzz
		}
		if frame, err := m.Decode(0); err == nil && (frame.Width != m.width || frame.Height != m.height || len(frame.Pix) != m.width*m.height) {
			t.Errorf("%d×%d gave a frame of %d×%d with %d pixels", m.width, m.height, frame.Width, frame.Height, len(frame.Pix))
		}
	})
}
