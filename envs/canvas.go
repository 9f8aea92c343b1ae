package envs

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/vector"
)

// A point is in a task's own units, with y upwards.
type point struct{ x, y float64 }

// toward returns the point at a distance from p, at an angle anticlockwise from straight up.
func (p point) toward(angle, distance float64) point {
	sin, cos := math.Sincos(angle)
	return point{p.x - distance*sin, p.y + distance*cos}
}

// A canvas is a picture of a part of the plane.
type canvas struct {
	*image.RGBA
	centre point
	scale  float64 // pixels to a unit
}

// newCanvas shows that many units from left to right.
func newCanvas(centre point, span float64) canvas {
	const width, height = 360, 240
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height)), centre, width / span}
	draw.Draw(c.RGBA, c.Rect, image.White, image.Point{}, draw.Src)
	return c
}

func (c canvas) pixel(p point) (x, y float32) {
	return float32(float64(c.Rect.Dx())/2 + (p.x-c.centre.x)*c.scale), float32(float64(c.Rect.Dy())/2 - (p.y-c.centre.y)*c.scale)
}

// polygon rasterises only the box around the corners, which is most of its speed.
func (c canvas) polygon(colour color.RGBA, corners ...point) {
	var box image.Rectangle
	for _, p := range corners {
		x, y := c.pixel(p)
		box = box.Union(image.Rect(int(x)-1, int(y)-1, int(x)+2, int(y)+2))
	}
	if box = box.Intersect(c.Rect); box.Empty() {
		return
	}
	shape := vector.NewRasterizer(box.Dx(), box.Dy())
	next := shape.MoveTo
	for _, p := range corners {
		x, y := c.pixel(p)
		next(x-float32(box.Min.X), y-float32(box.Min.Y))
		next = shape.LineTo
	}
	shape.ClosePath()
	shape.Draw(c.RGBA, box, image.NewUniform(colour), image.Point{})
}

// rod draws a line with round ends.
func (c canvas) rod(colour color.RGBA, from, to point, radius float64) {
	const sides = 10 // of each end
	angle := math.Atan2(from.x-to.x, to.y-from.y) + math.Pi/2
	var corners []point
	for end, centre := range []point{from, to} {
		for i := range sides + 1 {
			corners = append(corners, centre.toward(angle+math.Pi*(float64(end)+float64(i)/sides), radius))
		}
	}
	c.polygon(colour, corners...)
}

func (c canvas) disc(colour color.RGBA, centre point, radius float64) {
	c.rod(colour, centre, centre, radius)
}
