// Package luma decodes the brightness of baseline JPEG images, which is what
// cameras send. Unlike image/jpeg it transforms no colour, shrinks as it decodes,
// and allocates nothing. Clauses and tables are those of ITU-T T.81.
//
// It gives no reasons: leave what it refuses to image/jpeg, which knows the
// other kinds of JPEG and says what is wrong with a damaged one.
package luma

import (
	"sync"

	"github.com/streamrec/streamrec/internal/simd"
	"github.com/streamrec/streamrec/stream"
)

// side is that of a block, in pixels.
const side = 8

type decoder struct {
	header
	scan scan
	// blockSide is that of a block once it has been shrunk.
	blockSide int
	patterns  []float32
	weights   [side * side]float32
	block     [side * side]byte
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// Size returns an image's size from its header.
func Size(data []byte) (width, height int, ok bool) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	_, ok = d.parse(data)
	return d.width, d.height, ok
}

// Decode returns a frame for the caller to release, who should first check the
// image's Size. If the frame is to be scaled down to a height, it may already
// be averaged over squares of 2, 4 or 8 pixels. Height 0 keeps the full size.
func Decode(data []byte, height int) (f *stream.Frame, ok bool) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	if data, ok = d.parse(data); !ok {
		return nil, false
	}
	shrink := shrinkFor(d.width, d.height, height)
	d.blockSide, d.patterns = side/shrink, patterns()[shrink]
	f = stream.NewFrame(d.width/shrink, d.height/shrink)
	if !d.decode(f, data) {
		f.Release()
		return nil, false
	}
	return f, true
}

// shrinkFor leaves the scaler nothing to do, or half as many pixels again as it
// needs. With fewer, scaling a second time would blur.
func shrinkFor(width, height, want int) int {
	shrink := side
	for shrink > 1 && (want == 0 || width%shrink != 0 || height%shrink != 0 || height/shrink != want && 2*height/shrink < 3*want) {
		shrink /= 2
	}
	return shrink
}

// decode goes through the minimum coded units, as in A.2.3.
func (d *decoder) decode(f *stream.Frame, data []byte) bool {
	y := &d.components[0]
	columns, rows := (d.width-1)/(side*y.across)+1, (d.height-1)/(side*y.down)+1
	var dc int32
	data = d.scan.start(data)
	for unit := range columns * rows {
		if unit > 0 && d.restartEvery > 0 && unit%d.restartEvery == 0 {
			// Any of the eight markers will do, since ffmpeg can misnumber them.
			if len(data) == 0 || data[0]&^7 != markerRST0 {
				return false
			}
			data, dc = d.scan.start(data[1:]), 0
		}
		column, row := unit%columns*y.across, unit/columns*y.down
		for down := range y.down {
			for across := range y.across {
				if !d.scan.readBlock(y) {
					return false
				}
				dc += d.scan.values[0]
				d.paint(f, column+across, row+down, dc)
			}
		}
		for i := 1; i < d.count; i++ {
			for range d.components[i].across * d.components[i].down {
				if !d.scan.readBlock(&d.components[i]) {
					return false
				}
			}
		}
	}
	return true
}

// paint draws the block just read as the sum of its coefficients' patterns. Few
// are not zero, so that is as quick as a fast transform, and shrinks for nothing.
func (d *decoder) paint(f *stream.Frame, column, row int, dc int32) {
	n, count, steps := d.blockSide, d.scan.count, d.components[0].steps
	left, top := column*n, row*n
	if left >= f.Width || top >= f.Height {
		return
	}
	d.scan.values[0] = dc
	for i, k := range d.scan.places[:count] {
		d.weights[i] = float32(d.scan.values[i]) * steps[k]
	}
	// The half makes truncation round.
	simd.Mix(d.block[:patternSize(n)], 128.5, d.patterns, d.scan.places[:count], d.weights[:count])
	width := min(n, f.Width-left)
	for y := range min(n, f.Height-top) {
		// A copy of constant length is one instruction.
		switch out, in := f.Pix[(top+y)*f.Width+left:], d.block[y*n:]; width {
		case side:
			*(*[side]byte)(out) = [side]byte(in)
		case side / 2:
			*(*[side / 2]byte)(out) = [side / 2]byte(in)
		case side / 4:
			*(*[side / 4]byte)(out) = [side / 4]byte(in)
		case 1:
			out[0] = in[0]
		default:
			copy(out, in[:width])
		}
	}
}
