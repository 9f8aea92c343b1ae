package tensorfile

import (
	"encoding"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// Number is the types that a tensor can hold.
type Number interface {
	float32 | float64 | int64 | int32 | uint8 | bool
}

func typeOf[T Number]() safetensors.DType {
	switch any(*new(T)).(type) {
	case float32:
		return safetensors.F32
	case float64:
		return safetensors.F64
	case int64:
		return safetensors.I64
	case int32:
		return safetensors.I32
	case bool:
		return safetensors.BOOL
	}
	return safetensors.U8
}

// Has reports whether the file holds a tensor.
func (f *File) Has(name string) bool {
	_, ok := f.tensors[name]
	return ok
}

// Slice moves a vector of any length. Reading allocates it.
func Slice[T Number](f *File, name string, values *[]T) {
	if f.reading {
		*values = make([]T, len(f.tensors[name].Data())/int(typeOf[T]().Size()))
	}
	Array(f, name, *values)
}

// Array moves values whose size is known, as a vector or in the shape given.
func Array[T Number](f *File, name string, values []T, shape ...int) {
	dims := []uint64{uint64(len(values))}
	if shape != nil {
		dims = nil
		for _, n := range shape {
			dims = append(dims, uint64(n))
		}
	}
	if f.err != nil {
		return
	}
	if !f.reading {
		data, err := binary.Append(nil, binary.LittleEndian, values)
		f.Fail(err)
		f.tensors[name], err = safetensors.NewTensorView(typeOf[T](), dims, data)
		f.Fail(err)
		return
	}
	t, ok := f.tensors[name]
	if !ok || t.DType() != typeOf[T]() || !slices.Equal(t.Shape(), dims) {
		f.Fail(fmt.Errorf("it has no tensor %q of type %v and shape %v", name, typeOf[T](), dims))
		return
	}
	_, err := binary.Decode(t.Data(), binary.LittleEndian, values)
	f.Fail(err)
}

// Numbers moves single numbers as one vector.
func Numbers[T Number](f *File, name string, numbers ...*T) {
	values := make([]T, len(numbers))
	for i, p := range numbers {
		values[i] = *p
	}
	Array(f, name, values)
	for i := 0; i < len(values) && f.reading; i++ {
		*numbers[i] = values[i]
	}
}

// Marshaler is a value that can save and restore itself.
type Marshaler interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Binaries moves values in their own encodings. It returns their failures, and
// keeps its own for Err.
func (f *File) Binaries(name string, values ...Marshaler) error {
	var data []byte
	sizes := make([]int64, len(values))
	for i := 0; i < len(values) && !f.reading; i++ {
		encoded, err := values[i].MarshalBinary()
		if err != nil {
			return err
		}
		data, sizes[i] = append(data, encoded...), int64(len(encoded))
	}
	Array(f, name+".sizes", sizes)
	Slice(f, name, &data)
	for i := 0; i < len(values) && f.reading && f.err == nil; i++ {
		if sizes[i] < 0 || sizes[i] > int64(len(data)) {
			f.Fail(fmt.Errorf("its tensor %q is too short", name))
			break
		}
		if err := values[i].UnmarshalBinary(data[:sizes[i]:sizes[i]]); err != nil {
			return err
		}
		data = data[sizes[i]:]
	}
	return nil
}

// JSON moves what value points to through the metadata.
func (f *File) JSON(key string, value any) {
	if f.reading {
		if err := json.Unmarshal([]byte(f.metadata[key]), value); err != nil {
			f.Fail(fmt.Errorf("its %s: %w", key, err))
		}
		return
	}
	text, err := json.Marshal(value)
	f.Fail(err)
	f.metadata[key] = string(text)
}

// Size is the count of values in all the tensors. A reader checks the sizes
// that a file claims against it before it allocates them.
func (f *File) Size() int {
	count := 0
	for _, t := range f.tensors {
		count += len(t.Data()) / int(t.DType().Size())
	}
	return count
}
