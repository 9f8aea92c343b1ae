package envs

import (
	"image"
	"image/color"
	"math"
)

var (
	blue   = color.RGBA{0x00, 0x72, 0xb2, 0xff}
	orange = color.RGBA{0xe6, 0x8a, 0x00, 0xff}
	green  = color.RGBA{0x00, 0x9e, 0x73, 0xff}
	dark   = color.RGBA{0x2b, 0x33, 0x3d, 0xff}
	pale   = color.RGBA{0xd5, 0xdc, 0xe3, 0xff}
)

// Render implements hba2c.Renderer.
func (t *task) Render() (image.Image, error) { return t.draw(&t.State).RGBA, nil }

func (cartPole) draw(s *state) canvas {
	c := newCanvas(point{0, 0.7}, 5.6)
	c.rod(pale, point{-trackLimit, -0.3}, point{trackLimit, -0.3}, 0.04)
	x, hinge := s[0], point{s[0], 0.12}
	c.polygon(blue, point{x - 0.4, -0.17}, point{x + 0.4, -0.17}, point{x + 0.4, 0.17}, point{x - 0.4, 0.17})
	c.disc(dark, point{x - 0.24, -0.17}, 0.1)
	c.disc(dark, point{x + 0.24, -0.17}, 0.1)
	c.rod(orange, hinge, hinge.toward(-s[2], 1.6), 0.06)
	c.disc(dark, hinge, 0.04)
	return c
}

func (acrobot) draw(s *state) canvas {
	c := newCanvas(point{}, 6.6)
	c.rod(green, point{-3, 1}, point{3, 1}, 0.015)
	elbow := point{}.toward(math.Pi+s[0], 1)
	c.rod(blue, point{}, elbow, 0.1)
	c.rod(orange, elbow, elbow.toward(math.Pi+s[0]+s[1], 1), 0.1)
	c.disc(dark, point{}, 0.06)
	c.disc(dark, elbow, 0.06)
	return c
}

func (pendulum) draw(s *state) canvas {
	c := newCanvas(point{}, 3.9)
	c.disc(pale, point{0, 1}, 0.19)
	tip := point{}.toward(s[0], 1)
	c.rod(blue, point{}, tip, 0.05)
	c.disc(orange, tip, 0.14)
	c.disc(dark, point{}, 0.07)
	return c
}

func (v mountainCar) draw(s *state) canvas   { return v.scene(s[0], discreteGoal) }
func (v continuousCar) draw(s *state) canvas { return v.scene(s[0], continuousGoal) }

func (valley) scene(position, goal float64) canvas {
	const depth, margin = 0.36, 0.1
	ground := func(x float64) point { return point{x, depth * math.Sin(3*x)} }
	c := newCanvas(point{(leftWall + rightWall) / 2, 0.1}, rightWall-leftWall+2*margin)
	hill := []point{{rightWall + margin, -0.6}, {leftWall - margin, -0.6}}
	for x := leftWall - margin; x < rightWall+margin+0.01; x += 0.025 {
		hill = append(hill, ground(x))
	}
	c.polygon(pale, hill...)
	top := ground(goal).toward(0, 0.22)
	c.polygon(green, top, point{top.x + 0.12, top.y - 0.04}, top.toward(0, -0.08))
	c.rod(dark, ground(goal), top, 0.005)
	tilt := math.Atan(3 * depth * math.Cos(3*position))
	part := func(ahead, up float64) point { return ground(position).toward(tilt, up).toward(tilt-math.Pi/2, ahead) }
	c.rod(blue, part(-0.06, 0.06), part(0.06, 0.06), 0.03)
	c.rod(blue, part(-0.03, 0.09), part(0.01, 0.09), 0.03)
	c.disc(dark, part(-0.05, 0.025), 0.025)
	c.disc(dark, part(0.05, 0.025), 0.025)
	return c
}
