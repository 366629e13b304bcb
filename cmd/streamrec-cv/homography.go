//go:build cgo

package main

import (
	"gocv.io/x/gocv"

	"github.com/streamrec/streamrec/internal/cv"
)

// Homography fits one to matches by RANSAC.
func (*service) Homography(r cv.HomographyRequest, reply *cv.HomographyReply) error {
	const leastMatches, mostRounds, confidence = 4, 200, 0.995
	if len(r.Matches) < leastMatches {
		return nil
	}
	from, to := gocv.NewMatWithSize(len(r.Matches), 2, gocv.MatTypeCV32F), gocv.NewMatWithSize(len(r.Matches), 2, gocv.MatTypeCV32F)
	defer from.Close()
	defer to.Close()
	for i, m := range r.Matches {
		for axis := range 2 {
			from.SetFloatAt(i, axis, m.From[axis])
			to.SetFloatAt(i, axis, m.To[axis])
		}
	}
	inliers := gocv.NewMat()
	defer inliers.Close()
	h := gocv.FindHomography(from, &to, gocv.HomograpyMethodRANSAC, r.Tolerance, &inliers, mostRounds, confidence)
	defer h.Close()
	if h.Empty() {
		return nil
	}
	for i := range reply.Matrix {
		reply.Matrix[i] = float32(h.GetDoubleAt(i/3, i%3))
	}
	reply.Inliers = gocv.CountNonZero(inliers)
	return nil
}
