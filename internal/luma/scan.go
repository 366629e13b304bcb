package luma

import (
	"bytes"
	"encoding/binary"
)

const (
	maxCodeBits = 16
	// Nearly all codes are found by looking up their first quickBits.
	quickBits = 9
	// maxBlockBytes is more than any block can take, and then a word.
	maxBlockBytes = side*side*4 + 8
	sixteenZeros  = 0xf0
)

// huffman is a table of codes, as in annex C. The zero value holds none.
type huffman struct {
	quick [1 << quickBits]struct{ symbol, bits uint8 }
	// The codes of each length are below its end, and adding its offset gives their symbols' places.
	end, offset [maxCodeBits + 1]int32
	symbols     [256]byte
}

// build takes the number of codes of each length, and returns how many of the symbols they use.
func (h *huffman) build(counts, symbols []byte) (used int, ok bool) {
	*h = huffman{}
	copy(h.symbols[:], symbols)
	code := 0
	for i, count := range counts {
		bits := i + 1
		if code+int(count) > 1<<bits || used+int(count) > min(len(symbols), len(h.symbols)) {
			return 0, false
		}
		h.end[bits], h.offset[bits] = int32(code+int(count)), int32(used-code)
		for range count {
			if spare := quickBits - bits; spare >= 0 {
				for j := code << spare; j < (code+1)<<spare; j++ {
					h.quick[j].symbol, h.quick[j].bits = symbols[used], uint8(bits)
				}
			}
			code, used = code+1, used+1
		}
		code <<= 1
	}
	return used, true
}

// long finds the code that starts word, where quick has none. It gives 0 bits if there is no such code.
func (h *huffman) long(word uint64) (symbol, bits uint8) {
	for bits = quickBits + 1; bits <= maxCodeBits; bits++ {
		if code := int32(word >> (64 - bits)); code < h.end[bits] {
			return h.symbols[byte(code+h.offset[bits])], bits
		}
	}
	return 0, 0
}

// scan reads the blocks between two markers.
type scan struct {
	data    []byte // without stuffing, and padded so that only a block's end needs a check
	at, end uint   // in bits

	// The last block has count coefficients: the DC difference, and then those that are not zero.
	count  int
	places [side * side]uint8 // in zigzag order
	values [side * side]int32
}

// start takes the data up to the next marker, and returns the rest from that marker's code on.
func (s *scan) start(data []byte) (rest []byte) {
	s.data = s.data[:0]
	for {
		before, after, _ := bytes.Cut(data, []byte{markerPrefix})
		s.data = append(s.data, before...)
		for len(after) > 0 && after[0] == markerPrefix { // fill bytes
			after = after[1:]
		}
		if data = after; len(after) == 0 || after[0] != 0 {
			break
		}
		data, s.data = after[1:], append(s.data, markerPrefix)
	}
	s.at, s.end = 0, 8*uint(len(s.data))
	var padding [maxBlockBytes]byte
	s.data = append(s.data, padding[:]...)
	return data
}

// readBlock follows F.2.2.
func (s *scan) readBlock(c *component) bool {
	at, count, table := s.at, 0, c.dc
	for k := uint8(0); k < side*side; k, table = k+1, c.ac {
		word := binary.BigEndian.Uint64(s.data[at/8:]) << (at % 8)
		entry := table.quick[word>>(64-quickBits)]
		symbol, bits := entry.symbol, entry.bits
		if bits == 0 {
			if symbol, bits = table.long(word); bits == 0 {
				return false
			}
		}
		size := symbol & 15
		at += uint(bits + size)
		if symbol == 0 && k > 0 {
			break
		}
		if k += symbol >> 4; k >= side*side {
			return false
		}
		// A value whose first bit is 0 is negative.
		word <<= bits
		s.places[count], s.values[count] = k, int32(word>>(64-size))-(1<<size-1)&int32(^int64(word)>>63)
		count++
	}
	s.at, s.count = at, count
	return at <= s.end
}
