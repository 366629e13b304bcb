// Package simd holds the vector kernels.
//
// Each exported function checks its bounds and then runs a kernel: assembly
// that ./gen wrote for AVX2 and AVX-512, or its portable twin, whose name ends
// in Go and which defines the result. The three agree up to rounding. Every
// kernel on planes treats left and right alike, so that mirrored input gives
// mirrored output, and none may write to a plane that it reads.
package simd

//go:generate go run ./gen -out kernels_amd64.s -stubs kernels_amd64.go -pkg simd

import (
	"fmt"
	"slices"

	"golang.org/x/sys/cpu"
)

// Set is an instruction set. Its value is the number of float32 in a vector.
type Set int

// The instruction sets.
const (
	Portable Set = 1
	AVX2     Set = 8
	AVX512   Set = 16
)

func (s Set) String() string {
	return map[Set]string{Portable: "portable", AVX2: "avx2", AVX512: "avx512"}[s]
}

// Supported lists the instruction sets that this processor runs, narrowest first.
func Supported() []Set {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return []Set{Portable}
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512VL:
		return []Set{Portable, AVX2}
	}
	return []Set{Portable, AVX2, AVX512}
}

var active = slices.Max(Supported())

// Use limits the kernels to the named instruction set. No kernel may be running.
func Use(name string) error {
	for _, s := range Supported() {
		if s.String() == name {
			active = s
			return nil
		}
	}
	return fmt.Errorf("this processor has no instruction set %q: choose from %v", name, Supported())
}

// fitting returns the widest set whose vector is no longer than n.
func fitting(n int) Set {
	switch {
	case active == AVX512 && n >= int(AVX512):
		return AVX512
	case active >= AVX2 && n >= int(AVX2):
		return AVX2
	}
	return Portable
}

// dividing returns the widest set whose vectors fill n exactly.
func dividing(n int) Set { return fitting(n & -n) }

func require(ok bool) {
	if !ok {
		panic("simd: the arguments' sizes do not match")
	}
}
