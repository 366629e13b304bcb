package video

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// NUT is the simplest of ffmpeg's containers that gives each raw frame a size
// and a time, and holds no frame back. Names below are those of its specification.
const (
	nutFileID = "nut/multimedia container\x00"

	nutMainHeader   = 0x4e4d7a561f5f04ad
	nutStreamHeader = 0x4e5311405bf2f9db
	nutSyncpoint    = 0x4e4be4adeeca4569

	nutCodedPTS = 1 << 3
	nutStreamID = 1 << 4
	nutSizeMSB  = 1 << 5
	nutChecksum = 1 << 6
	nutCoded    = 1 << 12
	// nutKnownFlags adds the key frame and end of relevance flags, which carry no field.
	nutKnownFlags = nutCodedPTS | nutStreamID | nutSizeMSB | nutChecksum | nutCoded | 3

	nutMaxPacket = 4096 // longer ones have a second checksum; only metadata gets that long
)

var errNUT = errors.New("ffmpeg's output is malformed")

// nutReader reads what ffmpeg writes for a single stream. After next, the
// frame's bytes are the next ones in r.
type nutReader struct {
	r   *bufio.Reader
	err error

	begun    bool
	codes    [256]nutFrameCode
	ptsShift int64
	pts      int64
}

type nutFrameCode struct{ flags, ptsDelta, sizeMul, sizeLSB int64 }

// next reads up to the next frame's data, and returns its time and size.
func (n *nutReader) next() (pts, size int64, err error) {
	if !n.begun {
		n.begun = true
		n.skip(len(nutFileID))
	}
	for {
		code := n.byte()
		if code != 'N' {
			return n.frameHeader(n.codes[code])
		}
		n.packet()
	}
}

func (n *nutReader) frameHeader(code nutFrameCode) (pts, size int64, err error) {
	flags, size := code.flags, code.sizeLSB
	if flags&nutCoded != 0 {
		flags ^= n.unsigned()
	}
	if flags&^nutKnownFlags != 0 {
		n.fail(errNUT)
	}
	if flags&nutStreamID != 0 {
		n.unsigned()
	}
	if flags&nutCodedPTS == 0 {
		n.pts += code.ptsDelta
	} else if coded, span := n.unsigned(), int64(1)<<n.ptsShift; coded >= span {
		n.pts = coded - span
	} else {
		lowest := n.pts - (span-1)/2
		n.pts = lowest + (coded-lowest)&(span-1)
	}
	if flags&nutSizeMSB != 0 {
		size += n.unsigned() * code.sizeMul
	}
	if flags&nutChecksum != 0 {
		n.skip(4)
	}
	return n.pts, size, n.err
}

// packet reads one of the packets between frames, whose first byte has been read.
func (n *nutReader) packet() {
	start := [8]byte{'N'}
	for i := 1; i < len(start); i++ {
		start[i] = n.byte()
	}
	size := int(n.unsigned())
	if size > nutMaxPacket {
		n.skip(4 + size)
		return
	}
	// With the whole packet buffered, what the buffer loses is what was parsed.
	_, err := n.r.Peek(size)
	n.fail(err)
	end := n.r.Buffered() - size
	switch binary.BigEndian.Uint64(start[:]) {
	case nutMainHeader:
		n.mainHeader()
	case nutStreamHeader:
		n.skipFields(2)           // stream id and class
		n.skip(int(n.unsigned())) // fourcc
		n.skipFields(1)           // time base id
		n.ptsShift = n.unsigned() & 63
	case nutSyncpoint:
		n.pts = n.unsigned()
	}
	n.skip(n.r.Buffered() - end)
}

// mainHeader reads the table that gives each frame's first byte its meaning.
func (n *nutReader) mainHeader() {
	n.skipFields(6) // version, stream count, distance, and the only time base with its count
	run := nutFrameCode{sizeMul: 1}
	for i := 0; i < len(n.codes) && n.err == nil; {
		run.flags, run.sizeLSB = n.unsigned(), 0
		fields := n.unsigned()
		var count int64
		for field := int64(0); field < fields && n.err == nil; field++ {
			switch v := n.unsigned(); field {
			case 0:
				run.ptsDelta = (v + 1) / 2 * (v%2*2 - 1)
			case 1:
				run.sizeMul = v
			case 3:
				run.sizeLSB = v
			case 5:
				count = v
			}
		}
		if fields <= 5 {
			count = run.sizeMul - run.sizeLSB
		}
		for ; count > 0 && i < len(n.codes); i++ {
			if i != 'N' {
				n.codes[i] = run
				run.sizeLSB++
				count--
			}
		}
	}
}

func (n *nutReader) unsigned() (v int64) {
	for range 9 {
		b := n.byte()
		v = v<<7 | int64(b&0x7f)
		if b < 0x80 {
			return v
		}
	}
	n.fail(errNUT)
	return 0
}

func (n *nutReader) skipFields(count int) {
	for range count {
		n.unsigned()
	}
}

func (n *nutReader) byte() byte {
	if n.err != nil {
		return 0
	}
	b, err := n.r.ReadByte()
	n.fail(err)
	return b
}

func (n *nutReader) skip(count int) {
	if n.err == nil {
		_, n.err = n.r.Discard(count)
	}
}

func (n *nutReader) read(p []byte) error {
	_, err := io.ReadFull(n.r, p)
	return err
}

func (n *nutReader) fail(err error) {
	if n.err == nil {
		n.err = err
	}
}
