// Package onnx writes models in the ONNX format. The numbers of the fields are
// those of onnx.proto.
package onnx

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The oldest versions that have all we need, so that the most runtimes read them.
const (
	irVersion = 7
	opset     = 13
)

// A Type is that of a tensor's elements.
type Type int

// The types.
const (
	Float32 Type = 1
	Int64   Type = 7
	Bool    Type = 9
	Float64 Type = 11
)

// A Value names a tensor of a Graph.
type Value string

// Attr is an attribute of an operator.
type Attr struct {
	Name  string
	Value int
}

// A Graph is a model in the making. The zero Graph is empty.
type Graph struct {
	body     message
	metadata message
	values   int
}

func (g *Graph) newValue(kind string) Value {
	g.values++
	return Value(fmt.Sprintf("%s_%d", kind, g.values))
}

// Input adds an input. Like an output, it has an axis "batch" before its shape.
func (g *Graph) Input(name string, t Type, shape ...int) Value {
	g.body = g.body.bytes(11, valueInfo(name, t, shape))
	return Value(name)
}

// Output makes v an output.
func (g *Graph) Output(name string, v Value, t Type, shape ...int) {
	g.node("Identity", Value(name), []Value{v}, nil)
	g.body = g.body.bytes(12, valueInfo(name, t, shape))
}

func valueInfo(name string, t Type, shape []int) message {
	dims := message{}.bytes(1, message{}.text(2, "batch"))
	for _, n := range shape {
		dims = dims.bytes(1, message{}.number(1, n))
	}
	tensor := message{}.number(1, int(t)).bytes(2, dims)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

// Constant adds a vector, or a tensor of the shape given.
func Constant[T float32 | float64 | int64](g *Graph, values []T, shape ...int) Value {
	t := Int64
	switch any(values).(type) {
	case []float32:
		t = Float32
	case []float64:
		t = Float64
	}
	if shape == nil {
		shape = []int{len(values)}
	}
	var tensor message
	for _, n := range shape {
		tensor = tensor.number(1, n)
	}
	v := g.newValue("constant")
	data, _ := binary.Append(nil, binary.LittleEndian, values) // it fails only on other types
	g.body = g.body.bytes(5, tensor.number(2, int(t)).text(8, string(v)).bytes(9, data))
	return v
}

// Ints adds a vector of int64.
func Ints[T int | int64](g *Graph, values ...T) Value {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return Constant(g, wide)
}

// Op applies an operator that has no attributes.
func (g *Graph) Op(operator string, inputs ...Value) Value { return g.OpWith(operator, inputs) }

// OpWith applies an operator.
func (g *Graph) OpWith(operator string, inputs []Value, attrs ...Attr) Value {
	v := g.newValue(operator)
	g.node(operator, v, inputs, attrs)
	return v
}

// Cast converts v.
func (g *Graph) Cast(v Value, to Type) Value {
	return g.OpWith("Cast", []Value{v}, Attr{"to", int(to)})
}

// Columns is count columns of a matrix, from first on.
func (g *Graph) Columns(v Value, first, count int) Value {
	return g.Op("Slice", v, Ints(g, first), Ints(g, first+count), Ints(g, 1))
}

// Pick is the listed columns of a matrix.
func (g *Graph) Pick(v Value, columns []int) Value {
	return g.OpWith("Gather", []Value{v, Ints(g, columns...)}, Attr{"axis", 1})
}

// Clamp keeps each column of v within its bounds, or all within the one pair.
func (g *Graph) Clamp(v Value, low, high []float64) Value {
	return g.Op("Min", g.Op("Max", v, Constant(g, low)), Constant(g, high))
}

func (g *Graph) node(operator string, output Value, inputs []Value, attrs []Attr) {
	const intAttribute = 2
	var node message
	for _, input := range inputs {
		node = node.text(1, string(input))
	}
	node = node.text(2, string(output)).text(4, operator)
	for _, a := range attrs {
		node = node.bytes(5, message{}.text(1, a.Name).number(3, a.Value).number(20, intAttribute))
	}
	g.body = g.body.bytes(1, node)
}

// Describe adds an entry to the model's metadata.
func (g *Graph) Describe(key, value string) {
	g.metadata = g.metadata.bytes(14, message{}.text(1, key).text(2, value))
}

// Write writes the model.
func (g *Graph) Write(w io.Writer) error {
	model := message{}.number(1, irVersion).text(2, "hba2c").bytes(7, g.body.text(2, "policy")).bytes(8, message{}.number(2, opset))
	if model = append(model, g.metadata...); len(model) >= math.MaxInt32 {
		return fmt.Errorf("the model has %d bytes, and an ONNX file must stay below 2 GiB", len(model))
	}
	_, err := w.Write(model)
	return err
}

// A message is an encoded protocol buffer. Its methods append a field.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) text(field protowire.Number, s string) message { return m.bytes(field, []byte(s)) }
