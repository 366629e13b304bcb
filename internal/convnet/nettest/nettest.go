// Package nettest makes tiny ONNX networks for tests.
package nettest

import (
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Layer is OpenCV's name for the output of a Convolution, in any of its versions.
const Layer = "map"

func number(field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(value))
}

func message(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

func text(field protowire.Number, s string) []byte { return message(field, []byte(s)) }

// Convolution returns a network of one layer, with filters of 2×2 pixels and a stride of 2.
// weight gives a filter's weight for an input channel and a column.
func Convolution(inputs, filters int, weight func(filter, input, column int) float32) []byte {
	// The field numbers are those of onnx.proto.
	const float, ints = 1, 7
	var weights []byte
	for i := range filters * inputs * 4 {
		weights = protowire.AppendFixed32(weights, math.Float32bits(weight(i/4/inputs, i/4%inputs, i%2)))
	}
	twice2 := func(name string) []byte {
		return message(5, text(1, name), number(8, 2), number(8, 2), number(20, ints))
	}
	value := func(field protowire.Number, name string, sizes ...int) []byte {
		var shape []byte
		for _, size := range sizes {
			shape = append(shape, message(1, number(1, size))...)
		}
		return message(field, text(1, name), message(2, message(1, number(1, float), message(2, shape))))
	}
	graph := message(7,
		message(1, text(1, "in"), text(1, "w"), text(2, Layer), text(4, "Conv"), twice2("kernel_shape"), twice2("strides")),
		message(5, number(1, filters), number(1, inputs), number(1, 2), number(1, 2), number(2, float), text(8, "w"), message(9, weights)),
		value(11, "in", 1, inputs, 32, 32), value(12, Layer, 1, filters, 16, 16))
	return slices.Concat(number(1, 6), graph, message(8, number(2, 11)))
}
