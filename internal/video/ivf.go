package video

import (
	"encoding/binary"
	"time"
)

// ivfHeader starts a stream whose times are in microseconds. It names no codec
// and no size: the codec is forced, and the size is in the packets.
func ivfHeader() []byte {
	header := [32]byte{'D', 'K', 'I', 'F', 6: 32}
	binary.LittleEndian.PutUint32(header[16:], 1e6) // ticks
	binary.LittleEndian.PutUint32(header[20:], 1)   // in this many seconds
	return header[:]
}

// appendIVFFrame appends one picture, made of data and then more.
func appendIVFFrame(buf []byte, clock time.Duration, data, more []byte) []byte {
	buf = binary.LittleEndian.AppendUint32(buf, uint32(len(data)+len(more)))
	buf = binary.LittleEndian.AppendUint64(buf, uint64(clock.Microseconds()))
	return append(append(buf, data...), more...)
}
