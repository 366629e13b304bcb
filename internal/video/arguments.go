package video

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A frame's time and one flag share the timestamp that crosses the pipe: it
// counts half microseconds, and is odd on the first frame after ffmpeg rebuilt
// its filters, which it does when the picture's size changes.
const (
	stampFilter = "setpts='2*PTS+eq(N,0)'"
	// stampBits is how many low bits of that timestamp are meaningful. A container's
	// timestamps must grow, so a step back travels as a step forward modulo 2^stampBits.
	stampBits = 38
)

// fileURL is how ffmpeg reaches a file that we have opened. It never sees the
// name, so no name can be taken for an option, a protocol or a pattern.
func fileURL(descriptor int) string { return fmt.Sprint("file:/dev/fd/", descriptor) }

func (o Options) threadCount() string {
	if o.threads == nil {
		return "1"
	}
	return strconv.Itoa(o.threads.count)
}

// general gives the arguments that come before all inputs.
func (o Options) general() []string {
	level := "error"
	if o.threads != nil {
		level = "level+info" // for the messages that tell of damage
	}
	return strings.Fields("-nostdin -nostats -copyts -max_error_rate 1 -v " + level + " -filter_threads " + o.threadCount())
}

// input gives the arguments of one input, after any of its own.
func (o Options) input(url string, own ...string) []string {
	return append(own, "-threads", o.threadCount(), "-max_pixels", strconv.Itoa(MaxPixels), "-i", url)
}

func (o Options) fileInput(descriptor int) []string {
	// A playlist may name other inputs; the whitelist keeps those off the network.
	own := []string{"-protocol_whitelist", "file"}
	if o.Start > 0 {
		own = append(own, "-ss", fmt.Sprintf("%dus", o.Start.Microseconds()))
	}
	if o.End > 0 {
		own = append(own, "-t", fmt.Sprintf("%dus", (o.End-o.Start).Microseconds()))
	}
	return o.input(fileURL(descriptor), own...)
}

// output gives the arguments that send an input's frames to a descriptor, in the form that a Reader takes.
func (o Options) output(input, descriptor int, own ...string) []string {
	filters := []string{rateFilter(o.Rate), stampFilter}
	if o.Mirror {
		filters = append(filters, "hflip")
	}
	scale := scaleFilter(o.Height)
	if o.colour {
		scale = colourFilter(o.Height)
	}
	return slices.Concat(
		[]string{"-map", fmt.Sprint(input, ":V:0"), "-vf", strings.Join(append(filters, scale), ",")},
		strings.Fields("-noautoscale -fps_mode passthrough -enc_time_base 1/1000000 -threads 1 -c:v rawvideo"),
		own,
		strings.Fields(fmt.Sprint("-map_metadata -1 -map_chapters -1 -f nut -write_index 0 pipe:", descriptor)),
	)
}

func (o Options) fileOutput(input, descriptor int, own ...string) []string {
	// This filter holds one frame back, so live streams do without it.
	forward := fmt.Sprintf(`setts=ts='if(N\,PREV_OUTPTS+mod(PTS-PREV_INPTS\,2^%[1]d)\,mod(PTS\,2^%[1]d))'`, stampBits)
	return o.output(input, descriptor, append(own, "-bsf:v", forward, "-flush_packets", "0")...)
}
