package animation

import (
	"cmp"
	"image"
	"image/color"
	"slices"
)

// A bucket is a colour cut to four bits a channel.
type bucket uint16

const buckets = 1 << 12

type histogram [buckets]colourSum

type colourSum struct{ r, g, b, count uint64 }

func (s colourSum) mean() color.Color {
	round := func(sum uint64) uint8 { return uint8((sum + s.count/2) / s.count) }
	return color.RGBA{round(s.r), round(s.g), round(s.b), 0xff}
}

// add counts a picture's colours, and returns its pixels as buckets.
func (h *histogram) add(picture *image.RGBA) []bucket {
	frame := make([]bucket, len(picture.Pix)/4)
	for i := range frame {
		p := picture.Pix[4*i : 4*i+3]
		frame[i] = bucket(p[0]>>4)<<8 | bucket(p[1]>>4)<<4 | bucket(p[2]>>4)
		s := &h[frame[i]]
		s.r, s.g, s.b, s.count = s.r+uint64(p[0]), s.g+uint64(p[1]), s.b+uint64(p[2]), s.count+1
	}
	return frame
}

// palette returns transparency then the commonest colours, and the nearest of those for each bucket.
func (h *histogram) palette() (color.Palette, *[buckets]uint8) {
	used := slices.DeleteFunc(slices.Clone(h[:]), func(s colourSum) bool { return s.count == 0 })
	slices.SortStableFunc(used, func(a, b colourSum) int { return cmp.Compare(b.count, a.count) })
	palette := color.Palette{color.Transparent}
	for _, s := range used[:min(len(used), 255)] {
		palette = append(palette, s.mean())
	}
	var index [buckets]uint8
	for b, s := range h {
		if s.count > 0 {
			index[b] = uint8(1 + palette[1:].Index(s.mean()))
		}
	}
	return palette, &index
}
