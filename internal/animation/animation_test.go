package animation

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"image/gif"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

func untrained(t testing.TB, newEnv func() hba2c.Env) *hba2c.Policy {
	trainer, err := hba2c.NewTrainer(newEnv, hba2c.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer trainer.Close()
	return trainer.Best()
}

// play records a clip, and returns it with the picture on which it ends.
func play(t *testing.T, newEnv func() hba2c.Env, env hba2c.Env) (Clip, *image.RGBA) {
	clip, err := Record(t.Context(), untrained(t, newEnv), env, 1)
	if err != nil {
		t.Fatal(err)
	}
	g, err := gif.DecodeAll(bytes.NewReader(clip.GIF))
	if err != nil {
		t.Fatal(err)
	}
	if n := len(g.Image); n < 2 || n > maxFrames+1 || len(clip.GIF) > maxBytes {
		t.Errorf("%d frames in %d bytes", n, len(clip.GIF))
	}
	screen := image.NewRGBA(g.Image[0].Rect)
	for _, frame := range g.Image {
		draw.Draw(screen, frame.Rect, frame, frame.Rect.Min, draw.Over)
	}
	return clip, screen
}

func TestTheFilmEndsOnTheLastState(t *testing.T) {
	for _, newEnv := range envs.All() {
		env := newEnv()
		clip, screen := play(t, newEnv, env)
		if clip.Cut || clip.Steps > env.Spec().TimeLimit {
			t.Errorf("%s: %v", env.Spec().Name, clip)
		}
		want, _ := env.(hba2c.Renderer).Render()
		for i, v := range want.(*image.RGBA).Pix {
			if d := int(v) - int(screen.Pix[i]); max(d, -d) > 32 {
				t.Fatalf("%s: byte %d of the last picture is %d, want %d", env.Spec().Name, i, screen.Pix[i], v)
			}
		}
	}
}

// An endless task pays for its one legal action, and draws what it is told.
type endless struct{ render func() (image.Image, error) }

func newEndless() hba2c.Env { return endless{} }

func (endless) Spec() hba2c.Spec {
	return hba2c.Spec{Observation: []hba2c.Field{hba2c.Box("x", -1, 1)}, Action: []hba2c.Field{hba2c.Discrete("a", 9)}}
}
func (endless) Reset(*rand.Rand, []float64) error { return nil }
func (endless) Step(a hba2c.Action, _ []float64) (float64, hba2c.End, error) {
	return float64(a.Discrete[0]), hba2c.Running, nil
}
func (endless) ActionMask(legal []bool)        { clear(legal[:7]); legal[8] = false }
func (e endless) Render() (image.Image, error) { return e.render() }

func TestEndlessNoiseIsBounded(t *testing.T) {
	noise := rand.NewChaCha8([32]byte{})
	clip, screen := play(t, newEndless, endless{func() (image.Image, error) {
		picture := image.NewGray(image.Rect(5, 5, 725, 205))
		_, err := noise.Read(picture.Pix)
		return picture, err
	}})
	if !clip.Cut || clip.Return != 7*maxSteps || screen.Rect.Size() != image.Pt(360, 100) {
		t.Errorf("%v, of size %v", clip, screen.Rect.Size())
	}
}

func TestTasksThatCannotDraw(t *testing.T) {
	for want, env := range map[string]hba2c.Env{
		"no Render method": struct{ hba2c.Env }{endless{}},
		"other spaces":     envs.CartPole(),
		"no screen":        endless{func() (image.Image, error) { return nil, errors.New("no screen") }},
		"empty picture":    endless{func() (image.Image, error) { return nil, nil }},
		"panicked":         endless{},
	} {
		if _, err := Record(t.Context(), untrained(t, newEndless), env, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkMountainCar(b *testing.B) {
	policy := untrained(b, envs.MountainCar)
	for b.Loop() {
		if _, err := Record(b.Context(), policy, envs.MountainCar(), 1); err != nil {
			b.Fatal(err)
		}
	}
}
