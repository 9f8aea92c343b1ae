// Package tensorboard writes scalars as TensorBoard reads them: Event messages
// in TFRecord framing.
package tensorboard

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Scalar is one point of one curve.
type Scalar struct {
	Tag   string
	Value float64
}

// Field numbers, from TensorBoard's event.proto and summary.proto.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary = 1, 2, 3, 5
	summaryValue, valueTag, valueSimple                      = 1, 1, 2
)

// AppendHeader appends the record that starts a file.
func AppendHeader(dst []byte, now time.Time) []byte {
	return appendRecord(dst, appendField(newEvent(now), eventFileVersion, []byte("brain.Event:2")))
}

// AppendScalars appends one record with all the scalars of a step.
func AppendScalars(dst []byte, now time.Time, step int64, scalars []Scalar) []byte {
	var summary, value []byte
	for _, s := range scalars {
		value = appendField(value[:0], valueTag, []byte(s.Tag))
		value = protowire.AppendTag(value, valueSimple, protowire.Fixed32Type)
		summary = appendField(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(s.Value))))
	}
	event := protowire.AppendVarint(protowire.AppendTag(newEvent(now), eventStep, protowire.VarintType), uint64(step))
	return appendRecord(dst, appendField(event, eventSummary, summary))
}

func newEvent(now time.Time) []byte {
	seconds := float64(now.UnixNano()) / 1e9
	return protowire.AppendFixed64(protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type), math.Float64bits(seconds))
}

func appendField(dst []byte, number protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), data)
}

// A record is its length, a checksum of that, the data, and a checksum of that.
func appendRecord(dst, data []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(data)))
	dst = binary.LittleEndian.AppendUint32(dst, checksum(dst[len(dst)-8:]))
	return binary.LittleEndian.AppendUint32(append(dst, data...), checksum(data))
}

func checksum(data []byte) uint32 {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return (sum>>15 | sum<<17) + 0xa282ead8
}

// Scan counts the whole records at the start of r, up to most, and their bytes.
func Scan(r io.Reader, most int) (records int, size int64) {
	const longest = 1 << 16 // of ours
	in := bufio.NewReaderSize(r, longest+16)
	for ; records < most; records++ {
		head, err := in.Peek(8)
		if err != nil || binary.LittleEndian.Uint64(head) > longest {
			break
		}
		length := int(binary.LittleEndian.Uint64(head))
		record, err := in.Peek(length + 16)
		if err != nil || string(record) != string(appendRecord(nil, record[12:12+length])) {
			break
		}
		skipped, _ := in.Discard(len(record)) // it was just peeked at
		size += int64(skipped)
	}
	return records, size
}
