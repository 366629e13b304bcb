package video

import (
	"fmt"
	"math"
)

const (
	// DefaultHeight is the height, in pixels, at which frames are analysed.
	DefaultHeight = 240
	// MinHeight is the least height that may be asked for.
	MinHeight = 32
	// MaxHeight is the greatest.
	MaxHeight = 2160
	// MaxAspect caps a scaled frame's width at this many heights. A wider view is squeezed.
	MaxAspect = 8
	// MaxPixels is the size of the largest picture that is decoded.
	MaxPixels = 8192 * 8192

	// widthStep lets vector kernels work on whole rows without a tail.
	widthStep = 16
)

// ScaledWidth is the width that a picture of square pixels gets at the given height.
func ScaledWidth(pictureWidth, pictureHeight, height int) int {
	steps := math.Round(float64(pictureWidth*height) / float64(pictureHeight*widthStep))
	return min(max(int(steps), 1), maxWidth(height)/widthStep) * widthStep
}

func maxWidth(height int) int { return MaxAspect * height }

// scaleFilter is ScaledWidth for ffmpeg, which also knows the pixels' aspect.
// Equal ranges on both sides keep the luma as coded, and reduce the filter to
// a copy of one plane when the size already fits.
func scaleFilter(height int) string {
	return sizeFilter(height) + ":flags=area:in_range=pc:out_range=pc,format=gray"
}

func sizeFilter(height int) string {
	return fmt.Sprintf("scale=w='%[1]d*clip(round(dar*%[2]d/%[1]d),1,%[3]d)':h=%[2]d", widthStep, height, maxWidth(height)/widthStep)
}
