package animation

import (
	"bytes"
	"errors"
	"image"
	"image/gif"

	"golang.org/x/image/draw"

	"github.com/hba2c/hba2c"
)

const (
	maxFrames = 200
	side      = 360     // pixels, of a frame's longer side
	maxBytes  = 2 << 20 // of a GIF
)

// A film keeps evenly spaced frames of an episode whose length is not known.
type film struct {
	stride  int
	frames  [][]bucket
	picture *image.RGBA // the latest, scaled
	colours histogram
}

func newFilm() *film { return &film{stride: 1} }

func (f *film) wants(step int) bool {
	if len(f.frames) >= maxFrames {
		f.halve()
	}
	return step%f.stride == 0
}

func (f *film) halve() {
	kept := f.frames[:0]
	for i := 0; i < len(f.frames); i += 2 {
		kept = append(kept, f.frames[i])
	}
	f.frames, f.stride = kept, 2*f.stride
}

func (f *film) shoot(r hba2c.Renderer) error {
	picture, err := r.Render()
	if err != nil {
		return err
	}
	if picture == nil || picture.Bounds().Empty() {
		return errors.New("the task drew an empty picture")
	}
	from := picture.Bounds()
	longer := max(from.Dx(), from.Dy())
	if f.picture == nil {
		f.picture = image.NewRGBA(image.Rect(0, 0, max(1, from.Dx()*side/longer), max(1, from.Dy()*side/longer)))
	}
	to := f.picture.Rect
	draw.Draw(f.picture, to, image.White, image.Point{}, draw.Src)
	switch {
	case from.Size() == to.Size():
		draw.Draw(f.picture, to, picture, from.Min, draw.Over)
	case longer < side: // a small grid stays sharp
		draw.NearestNeighbor.Scale(f.picture, to, picture, from, draw.Over, nil)
	default:
		draw.ApproxBiLinear.Scale(f.picture, to, picture, from, draw.Over, nil)
	}
	f.frames = append(f.frames, f.colours.add(f.picture))
	return nil
}

// encode drops frames until the file is small enough.
func (f *film) encode() ([]byte, error) {
	palette, index := f.colours.palette()
	for {
		// In hundredths of a second: about six seconds in all, and a pause at the end.
		delay := min(max(600/len(f.frames), 4), 50)
		g := gif.GIF{Config: image.Config{ColorModel: palette, Width: f.picture.Rect.Dx(), Height: f.picture.Rect.Dy()}}
		var before []bucket
		for _, frame := range f.frames {
			changed := difference(before, frame, f.picture.Rect, index)
			changed.Palette, before = palette, frame
			g.Image, g.Delay, g.Disposal = append(g.Image, changed), append(g.Delay, delay), append(g.Disposal, gif.DisposalNone)
		}
		g.Delay[len(g.Delay)-1] = 100
		var file bytes.Buffer
		if err := gif.EncodeAll(&file, &g); err != nil || file.Len() <= maxBytes {
			return file.Bytes(), err
		}
		f.halve()
		f.frames[len(f.frames)-1] = before
	}
}

// difference returns the box in which a frame differs from the one before,
// with the pixels that stay the same left transparent.
func difference(before, frame []bucket, whole image.Rectangle, index *[buckets]uint8) *image.Paletted {
	changed := image.NewPaletted(whole, nil)
	var box image.Rectangle
	for i, b := range frame {
		if before == nil || b != before[i] {
			changed.Pix[i] = index[b]
			x, y := i%whole.Dx(), i/whole.Dx()
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	if box.Empty() {
		box = image.Rect(0, 0, 1, 1)
	}
	return changed.SubImage(box).(*image.Paletted)
}
