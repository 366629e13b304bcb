package video

import (
	"cmp"
	"fmt"
	"time"
)

// Options shape the frames that a Reader yields. The zero value gives the defaults.
type Options struct {
	// Height is in pixels. The width follows the display aspect, as ScaledWidth says.
	Height int
	// Rate is the top rate in frames a second, as MinStep says.
	Rate float64
	// Mirror swaps left and right.
	Mirror bool
	// Start and End select a stretch of a file; an End of zero is the file's end.
	// Offsets count from the stretch's first frame.
	Start, End time.Duration
	// Cores is how many a long file of large pictures may be decoded on. It changes no frame.
	Cores int

	colour  bool
	threads *threads
}

// resolve fills in the defaults and checks the result.
func (o Options) resolve() (Options, error) {
	o.Height = cmp.Or(o.Height, DefaultHeight)
	o.Rate = cmp.Or(o.Rate, DefaultRate)
	switch {
	case o.Height < MinHeight || o.Height > MaxHeight:
		return o, fmt.Errorf("height %d is not between %d and %d", o.Height, MinHeight, MaxHeight)
	case !(o.Rate >= MinRate && o.Rate <= MaxRate):
		return o, fmt.Errorf("rate %g is not between %d and %d", o.Rate, MinRate, MaxRate)
	case o.Start < 0:
		return o, fmt.Errorf("start %v is negative", o.Start)
	case o.End != 0 && o.End <= o.Start:
		return o, fmt.Errorf("end %v is not after start %v", o.End, o.Start)
	}
	return o, nil
}

// Check reports options that are out of range.
func (o Options) Check() error {
	_, err := o.resolve()
	return err
}
