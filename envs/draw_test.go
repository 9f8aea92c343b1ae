package envs

import (
	"image/color"
	"math"
	"testing"
)

// centreOf returns the mean place of a colour, from -1 to 1 across the picture, with y upwards.
func centreOf(c canvas, colour color.RGBA) (p point) {
	var n float64
	w, h := c.Rect.Dx(), c.Rect.Dy()
	for i := range w * h {
		if c.RGBAAt(i%w, i/w) == colour {
			p.x, p.y, n = p.x+float64(i%w), p.y+float64(i/w), n+1
		}
	}
	return point{2*p.x/n/float64(w) - 1, 1 - 2*p.y/n/float64(h)}
}

// The directions are those of Gymnasium's pictures.
func TestPicturesShowTheState(t *testing.T) {
	for _, c := range []struct {
		name   string
		task   dynamics
		state  state
		colour color.RGBA
		want   point
	}{
		{"cart to the left", cartPole{}, state{-2}, blue, point{-0.71, -0.37}},
		{"pole falling right", cartPole{}, state{0, 0, 0.5}, orange, point{0.14, 0.07}},
		{"pendulum upright", pendulum{}, state{}, orange, point{0, 0.77}},
		{"pendulum to the left", pendulum{}, state{math.Pi / 2}, orange, point{-0.51, 0}},
		{"acrobot hanging", acrobot{}, state{}, orange, point{0, -0.7}},
		{"acrobot right, then up", acrobot{}, state{math.Pi / 2, math.Pi / 2}, orange, point{0.3, 0.24}},
		{"car in the valley", mountainCar{}, state{-math.Pi / 6}, blue, point{-0.22, -0.58}},
		{"car at the top", continuousCar{}, state{math.Pi / 6}, blue, point{0.82, 0.5}},
	} {
		got := centreOf(c.task.draw(&c.state), c.colour)
		if !(math.Hypot(got.x-c.want.x, got.y-c.want.y) < 0.05) {
			t.Errorf("%s: drawn at %.2f, want %.2f", c.name, got, c.want)
		}
	}
}
