package gym_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hba2c/hba2c"
)

func TestSpacesCrossTheBridgeWhole(t *testing.T) {
	for space, c := range map[string]struct {
		fields []string
		action hba2c.Action
		echo   []float64
	}{
		"discrete": {[]string{"action: discrete -1..1"}, hba2c.Action{Discrete: []int{-1}}, []float64{-1}},
		"box": {
			[]string{"action: box[2 3] -0.1..0.7"},
			hba2c.Action{Continuous: []float64{0, 0.125, 0.25, 0.375, 0.5, 0.625}}, []float64{0, 0.125, 0.25, 0.375, 0.5, 0.625},
		},
		"tuple": {
			[]string{"0: multi_binary[2] 0..1", "1: box 100..200"},
			hba2c.Action{Discrete: []int{1, 0}, Continuous: []float64{170.1}}, []float64{1, 0, 170.1},
		},
		"nested": {
			[]string{
				"zone: multi_discrete[2 2] -2..14", "arm.0: box[2] -Inf..+Inf", "arm.1.lamps: multi_binary[2 2] 0..1", "arm.1.gear: discrete 7..10",
				"pixel: integer box[1] 0..255", "flag: integer box[1] 0..1", "half: box[1] -0.0999756..0.0999756", "count: integer box[1] 0..+Inf",
			},
			hba2c.Action{Discrete: []int{2, -2, 3, 14, 0, 1, 1, 0, 9}, Continuous: []float64{-1e30, 1e9 + 0.5, 255, 1, 0.0625, 70_000}},
			[]float64{2, -2, 3, 14, -1e30, 1e9 + 0.5, 0, 1, 1, 0, 9, 255, 1, 0.0625, math.MaxInt16},
		},
	} {
		t.Run(space, func(t *testing.T) {
			task := open(t, "tasks:Echo-v0", "space="+space)
			var fields []string
			for _, f := range task.Spec().Action {
				fields = append(fields, fmt.Sprintf("%s: %v", f.Name, f))
			}
			if !slices.Equal(fields, c.fields) {
				t.Errorf("the fields are %q", fields)
			}
			env, obs := task.NewEnv(), make([]float64, task.Spec().ObservationSize())
			if err := env.Reset(rand.New(rand.NewPCG(1, 2)), obs); err != nil {
				t.Fatal(err)
			}
			if _, _, err := env.Step(c.action, obs); err != nil || !slices.Equal(obs, c.echo) {
				t.Errorf("it echoed %v, %v", obs, err)
			}
			train(t, task.NewEnv, hba2c.Config{Steps: 512}) // Echo checks each action's type, shape and bounds
		})
	}
}

func TestMasksAreObeyedInEveryForm(t *testing.T) {
	for _, form := range []string{"array", "list", "flat", "tuple", "dict"} {
		t.Run(form, func(t *testing.T) {
			task := open(t, "tasks:Masked-v0", "form="+form)
			if size := task.Spec().MaskSize(); size != 4 {
				t.Errorf("the mask has %d entries, not 4", size)
			}
			train(t, task.NewEnv, hba2c.Config{Steps: 1024}) // Masked fails on an illegal action, also the first
		})
	}
}

func TestSpecMayBeNone(t *testing.T) {
	task := open(t, "tasks:NoSpec-v0")
	if spec := task.Spec(); spec.TimeLimit != 0 || spec.Threshold != nil {
		t.Errorf("%+v", spec)
	}
	train(t, task.NewEnv, hba2c.Config{Steps: 1024, EvalStepCap: 10})
}
