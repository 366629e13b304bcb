//go:build vlfeat

// Package vlfeat calls VLFeat's Fisher encoder (Debian's libvlfeat-dev), as the yardstick of a benchmark.
package vlfeat

// #cgo LDFLAGS: -lvl
// #include <vl/fisher.h>
import "C"

import "unsafe"

// Encode fills dst with the improved Fisher vector of x, on one thread.
func Encode(dst, x, prior, mean, variance []float32) {
	dim := len(mean) / len(prior)
	at := func(values []float32) unsafe.Pointer { return unsafe.Pointer(&values[0]) }
	C.vl_set_num_threads(1)
	C.vl_fisher_encode(at(dst), C.VL_TYPE_FLOAT, at(mean), C.vl_size(dim), C.vl_size(len(prior)),
		at(variance), at(prior), at(x), C.vl_size(len(x)/dim), C.VL_FISHER_FLAG_IMPROVED)
}
