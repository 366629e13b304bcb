package luma

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The markers of table B.1 that matter here.
const (
	markerPrefix = 0xff
	markerSOF0   = 0xc0
	markerSOF1   = 0xc1
	markerDHT    = 0xc4
	markerRST0   = 0xd0
	markerSOI    = 0xd8
	markerSOS    = 0xda
	markerDQT    = 0xdb
	markerDRI    = 0xdd
	markerAPP0   = 0xe0
	// Adobe's segment may say that the components are not Y, Cb and Cr.
	markerAPP14 = 0xee
)

// header is what precedes the scan. A table that was not given is all zero.
type header struct {
	width, height, restartEvery int
	count                       int
	components                  [3]component
	// steps holds the quantisation tables, in zigzag order.
	steps [4][side * side]float32
	// codes holds the DC tables and the AC tables.
	codes [2][4]huffman
}

type component struct {
	id byte
	// across and down count its blocks in a minimum coded unit.
	across, down int
	steps        *[side * side]float32
	dc, ac       *huffman
}

// parse returns the data from the start of the scan.
func (h *header) parse(data []byte) (rest []byte, ok bool) {
	*h = header{}
	data, ok = bytes.CutPrefix(data, []byte{markerPrefix, markerSOI})
	for ok && len(data) >= 4 && data[0] == markerPrefix {
		marker, end := data[1], 2+int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			break
		}
		segment := data[4:end]
		switch data = data[end:]; marker {
		case markerSOF0, markerSOF1:
			ok = h.parseFrame(segment)
		case markerDHT:
			ok = h.parseCodes(segment)
		case markerDQT:
			ok = h.parseSteps(segment)
		case markerDRI:
			if ok = len(segment) == 2; ok {
				h.restartEvery = int(binary.BigEndian.Uint16(segment))
			}
		case markerSOS:
			return data, h.parseScan(segment)
		default:
			ok = marker >= markerAPP0 && marker != markerAPP14 && marker != markerPrefix
		}
	}
	return nil, false
}

// parseFrame follows B.2.2.
func (h *header) parseFrame(s []byte) bool {
	if len(s) != 6+3 && len(s) != 6+3*3 || s[0] != 8 || len(s) != 6+3*int(s[5]) {
		return false
	}
	h.height, h.width, h.count = int(binary.BigEndian.Uint16(s[1:])), int(binary.BigEndian.Uint16(s[3:])), int(s[5])
	y := &h.components[0]
	for i := range h.count {
		field, c := s[6+3*i:], &h.components[i]
		*c = component{id: field[0], across: int(field[1] >> 4), down: int(field[1] & 15), steps: &h.steps[field[2]&3]}
		if min(c.across, c.down) < 1 || c.across > min(y.across, 4) || c.down > min(y.down, 4) || field[2] > 3 {
			return false
		}
	}
	if h.count == 1 { // A.2.2
		y.across, y.down = 1, 1
	}
	return h.width > 0 && h.height > 0 && y.id != 'R'
}

// parseScan follows B.2.3, and takes only a scan that holds all the components.
func (h *header) parseScan(s []byte) bool {
	if h.count == 0 || len(s) != 4+2*h.count || int(s[0]) != h.count {
		return false
	}
	for i := range h.count {
		id, dc, ac, c := s[1+2*i], s[2+2*i]>>4, s[2+2*i]&15, &h.components[i]
		if id != c.id || max(dc, ac) > 3 {
			return false
		}
		c.dc, c.ac = &h.codes[0][dc], &h.codes[1][ac]
	}
	return h.components[0].steps[0] != 0
}

// parseSteps follows B.2.4.1, for steps of 8 bits.
func (h *header) parseSteps(s []byte) bool {
	for ; len(s) > side*side && s[0] <= 3; s = s[1+side*side:] {
		for k := range side * side {
			h.steps[s[0]][k] = float32(s[1+k])
		}
	}
	return len(s) == 0
}

// parseCodes follows B.2.4.2.
func (h *header) parseCodes(s []byte) bool {
	for len(s) > maxCodeBits && s[0]>>4 <= 1 && s[0]&15 <= 3 {
		class, symbols := s[0]>>4, s[1+maxCodeBits:]
		used, ok := h.codes[class][s[0]&15].build(s[1:][:maxCodeBits], symbols)
		if !ok || slices.ContainsFunc(symbols[:used], undefined[class]) {
			return false
		}
		s = symbols[used:]
	}
	return len(s) == 0
}

// undefined finds the DC symbols that table F.1 lacks, and the AC symbols that figure F.1 lacks.
var undefined = [2]func(symbol byte) bool{
	func(size byte) bool { return size > 11 },
	func(symbol byte) bool { return symbol&15 == 0 && symbol != 0 && symbol != sixteenZeros },
}
