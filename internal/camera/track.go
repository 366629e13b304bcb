package camera

import (
	"slices"

	"github.com/bluenviron/gortsplib/v5/pkg/format"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h265"
	"github.com/pion/rtp"

	"github.com/streamrec/streamrec/internal/video"
)

// track joins RTP packets into pictures.
type track struct {
	codec video.Codec
	// assemble returns nil until a picture is complete, and for one that is damaged.
	assemble func(*rtp.Packet) (data []byte, key bool)
}

// newTrack returns the zero track for a format that is not supported.
func newTrack(f format.Format) (track, error) {
	switch f := f.(type) {
	case *format.H264:
		d, err := f.CreateDecoder()
		u := newUnits(h264Role, f.SPS, f.PPS)
		return track{video.H264, func(p *rtp.Packet) ([]byte, bool) { return u.join(d.Decode(p)) }}, err
	case *format.H265:
		d, err := f.CreateDecoder()
		u := newUnits(h265Role, f.VPS, f.SPS, f.PPS)
		return track{video.H265, func(p *rtp.Packet) ([]byte, bool) { return u.join(d.Decode(p)) }}, err
	case *format.MJPEG:
		d, err := f.CreateDecoder()
		return track{video.MJPEG, func(p *rtp.Packet) ([]byte, bool) {
			image, _ := d.Decode(p)
			return image, true
		}}, err
	}
	return track{}, nil
}

// role is what a NAL unit is for. Parameter sets come first, in the order in which a decoder needs them.
type role int

const (
	roleVPS role = iota
	roleSPS
	rolePPS
	roleSlice
	roleKeySlice
	roleOther
)

func h264Role(header byte) role {
	switch t := h264.NALUType(header & 0x1f); {
	case t == h264.NALUTypeSPS:
		return roleSPS
	case t == h264.NALUTypePPS:
		return rolePPS
	case t == h264.NALUTypeIDR:
		return roleKeySlice
	case t >= h264.NALUTypeNonIDR && t < h264.NALUTypeIDR:
		return roleSlice
	}
	return roleOther
}

func h265Role(header byte) role {
	switch t := h265.NALUType(header >> 1 & 0x3f); {
	case t >= h265.NALUType_VPS_NUT && t <= h265.NALUType_PPS_NUT:
		return roleVPS + role(t-h265.NALUType_VPS_NUT)
	case t >= h265.NALUType_BLA_W_LP && t <= h265.NALUType_CRA_NUT:
		return roleKeySlice
	case t < h265.NALUType_BLA_W_LP:
		return roleSlice
	}
	return roleOther
}

// units makes each key frame stand alone. Cameras send parameter sets with the
// frame, just before it, or only in the session's description.
type units struct {
	role       func(header byte) role
	parameters [roleSlice][]byte
	freshSPS   bool
}

func newUnits(role func(byte) role, parameters ...[]byte) *units {
	u := &units{role: role}
	copy(u.parameters[len(u.parameters)-len(parameters):], parameters)
	return u
}

// join returns an access unit in Annex B form, or nil if it holds no picture.
func (u *units) join(nalus [][]byte, err error) (data []byte, key bool) {
	if err != nil {
		return nil, false
	}
	var has [roleOther + 1]bool
	nalus = slices.DeleteFunc(nalus, func(nalu []byte) bool { return len(nalu) == 0 })
	for _, nalu := range nalus {
		r := u.role(nalu[0])
		if has[r] = true; r < roleSlice {
			u.parameters[r] = slices.Clone(nalu)
		}
	}
	u.freshSPS = u.freshSPS || has[roleSPS]
	if !has[roleSlice] && !has[roleKeySlice] {
		return nil, false
	}
	// Cameras that refresh gradually have no key slices; their parameter sets mark where to start.
	key, u.freshSPS = has[roleKeySlice] || u.freshSPS, false
	if key {
		known := slices.DeleteFunc(slices.Clone(u.parameters[:]), func(nalu []byte) bool { return len(nalu) == 0 })
		nalus = append(known, nalus...)
	}
	data, _ = h264.AnnexB(nalus).Marshal() // it cannot fail, and H.265 has the same form
	return data, key
}
