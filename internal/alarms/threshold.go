package alarms

import (
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Confidence is how sure MostExpected is.
const Confidence = 0.95

// Candidates are the thresholds that Choose picks from, in rising order. Below
// the first, an alarm is likelier wrong than right however quiet the site.
var Candidates = func() (all []float32) {
	for percent := 50; percent < 100; percent++ {
		all = append(all, float32(percent)/100)
	}
	return append(all, 0.995, 0.999)
}()

// MostExpected is the highest mean that a Poisson count leaves plausible: about 3 for a count of 0.
func MostExpected(count int) float64 { return mathext.GammaIncRegInv(float64(count+1), Confidence) }

// Verdict says how far a chosen threshold can be trusted.
type Verdict string

// The kinds of Verdict.
const (
	Met        Verdict = "met"          // the rate is within the budget, with Confidence
	TooLittle  Verdict = "too_little"   // the footage is within the budget, but too short to vouch for other days
	OutOfReach Verdict = "out_of_reach" // even the highest threshold exceeds the budget
)

// Choose returns the threshold for one label of one camera. count gives the false
// alarms at AsSet and at each of the Candidates, and allowed is how many the
// budget grants footage of this length. It returns AsSet to leave the present one.
func Choose(count func(threshold float32) int, present float32, allowed float64) (float32, Verdict) {
	if t, ok := lowest(func(t float32) bool { return MostExpected(count(t)) <= allowed }); ok {
		return t, Met
	}
	// Footage that proves no threshold right can still prove the present one wrong.
	within := func(t float32) bool { return float64(count(t)) <= allowed }
	if within(AsSet) {
		return AsSet, TooLittle
	}
	if t, ok := lowest(func(t float32) bool { return t > present && within(t) }); ok {
		return t, TooLittle
	}
	return AsSet, OutOfReach
}

// lowest returns the lowest candidate that is good, as are all above it. A low
// threshold can look good only because it joins many alarms into one endless event.
func lowest(good func(float32) bool) (threshold float32, ok bool) {
	for _, t := range slices.Backward(Candidates) {
		if !good(t) {
			break
		}
		threshold, ok = t, true
	}
	return threshold, ok
}
