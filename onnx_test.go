package hba2c

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/nn"
	"github.com/hba2c/hba2c/internal/testtools"
)

const onnxRows = 10_000

type onnxCase struct {
	name    string
	spec    Spec
	hidden  []int
	outputs string

	policy *Policy
	obs    []float64
	legal  []bool
}

func onnxCases() []*onnxCase {
	inf, wide := math.Inf(1), []int{64, 64}
	plain := []Field{Box("x", -inf, inf, 4)}
	nested := slices.Concat([]Field{DiscreteFrom("day", -3, 7)},
		Group("tank", Box("level", 0, 9, 2, 2), MultiBinary("valves", 3), MultiDiscrete("modes", 3, 5)), []Field{IntegerBox("count", 0, 99)})
	mixed := slices.Concat([]Field{Box("power", -1, 3)}, Group("pump", DiscreteFrom("gear", 1, 3), IntegerBox("size", 0, 9, 2)), []Field{MultiBinary("on", 2)})
	each := Field{Name: "a", Kind: KindBox, Shape: []int{4}, Low: []float64{-inf, 0.1, -inf, 2}, High: []float64{inf, inf, -0.1, 2}}
	of := func(obs []Field, action ...Field) Spec { return Spec{Observation: obs, Action: action} }
	masked := func(s Spec) Spec { s.Masked = true; return s }
	return []*onnxCase{
		{name: "discrete", spec: of(plain, DiscreteFrom("a", -2, 5)), hidden: wide, outputs: "action int64[]"},
		{name: "masked", spec: masked(of([]Field{Discrete("s", 500)}, Discrete("a", 6))), hidden: wide, outputs: "action int64[]"},
		{name: "multi_discrete", spec: of(nested, MultiDiscrete("a", 3, 3, 7, 1, 2)), hidden: []int{17}, outputs: "action int64[5]"},
		{name: "multi_binary", spec: of(plain, MultiBinary("a", 2, 3)), hidden: wide, outputs: "action int64[6]"},
		{name: "box", spec: of(plain, Box("a", -0.1, 0.3, 2, 2)), hidden: wide, outputs: "action float32[4]"},
		{name: "unbounded", spec: of(plain, each), hidden: []int{33, 5, 20}, outputs: "action float32[4]"},
		{name: "far_box", spec: of(plain, Box("a", 1e9, 1e9+1)), hidden: wide, outputs: "action float64[1]"},
		{name: "integer", spec: of(plain, IntegerBox("a", -3, 8, 3)), hidden: wide, outputs: "action int64[3]"},
		{name: "open_integer", spec: of(plain, IntegerBox("a", 0, inf)), hidden: wide, outputs: "action int64[1]"},
		{name: "table", spec: of([]Field{DiscreteFrom("s", 1e9, 40)}, Box("a", 100, 200)), outputs: "action float32[1]"},
		{name: "dict_of_one", spec: Spec{Name: "gym:A-v0", Observation: plain, Action: []Field{Discrete("move", 3)}}, outputs: "action.move int64[]"},
		{name: "mixed", spec: masked(of(nested, mixed...)), hidden: wide,
			outputs: "action.power float32[1], action.pump.gear int64[], action.pump.size int64[2], action.on int64[2]"},
	}
}

// draw makes a policy with large random weights, and observations of which some
// are far off, tiny, constant, or beyond the normaliser's clip.
func (c *onnxCase) draw(rng *rand.Rand) {
	l := newLayout(c.spec)
	n := l.newNormaliser()
	actor := &learn.Actor{Net: nn.New(l.head.Shape(n.Shape(), c.hidden)), Head: &l.head}
	weights := make([]float32, actor.Size())
	for i := range weights {
		weights[i] = float32(0.3 * rng.NormFloat64())
	}
	actor.Unpack(actor.Params, weights)
	actor.Refresh()
	for j := range n.DenseAt {
		n.Mean[j], n.Scale[j] = []float64{1e9, -3e-6, 7, 0.5}[j%4], []float64{10, 1e6, 0, 1}[j%4]
	}
	c.policy = newPolicy(l, n, actor)
	for range onnxRows {
		row := make([]float64, len(l.observations))
		for j, at := range n.DenseAt {
			row[at] = n.Mean[j] + 2*rng.NormFloat64()/max(n.Scale[j], 1)
		}
		for _, category := range n.Categories {
			row[category.At] = category.First + float64(rng.IntN(category.Count))
		}
		c.obs = append(c.obs, row...)
		for i := 0; i < len(l.choices) && c.spec.Masked; i++ {
			sure := rng.IntN(l.head.Choices[i])
			for value := range l.head.Choices[i] {
				c.legal = append(c.legal, value == sure || rng.IntN(2) == 0)
			}
		}
	}
}

func (c *onnxCase) write(stem string) error {
	var model, obs, legal bytes.Buffer
	return errors.Join(
		c.policy.WriteONNX(&model), binary.Write(&obs, binary.LittleEndian, c.obs), binary.Write(&legal, binary.LittleEndian, c.legal),
		os.WriteFile(stem+".onnx", model.Bytes(), 0o666), os.WriteFile(stem+".observation", obs.Bytes(), 0o666),
		os.WriteFile(stem+".action_mask", legal.Bytes(), 0o666))
}

type onnxOutput struct {
	Signature string
	Values    []float64
}

// compare counts the values that differ from Act's, and finds the largest
// difference of a real one, as a share of its range.
func (c *onnxCase) compare(t *testing.T, outputs []onnxOutput) (differing int, largest float64) {
	actions, seen := make([]Action, onnxRows), map[float64]bool{}
	if err := c.policy.ActBatch(actions, c.obs, c.legal); err != nil {
		t.Fatal(err)
	}
	for row, a := range actions {
		for i, f := range c.spec.Action {
			for j, got := range outputs[i].Values[row*f.Size():][:f.Size()] {
				var want float64
				if f.Kind == KindBox {
					want, a.Continuous = a.Continuous[0], a.Continuous[1:]
				} else {
					want, a.Discrete = float64(a.Discrete[0]), a.Discrete[1:]
				}
				low, high := f.Bounds(j)
				if seen[want] = true; got < low || got > high {
					t.Fatalf("%s is %v, outside %v..%v", f.ElementName(j), got, low, high)
				}
				switch width := high - low; {
				case got == want:
				case f.Kind != KindBox || f.Integer:
					differing++
				case finite(width):
					largest = max(largest, math.Abs(got-want)/width)
				default:
					largest = max(largest, math.Abs(got-want))
				}
			}
		}
	}
	if len(seen) < 2 {
		t.Error("the policy always does the same, which tests nothing")
	}
	return differing, largest
}

func TestONNXRuntimeAgreesWithAct(t *testing.T) {
	python, dir, cases := testtools.Python(t, "onnx", "onnxruntime"), t.TempDir(), onnxCases()
	for i, c := range cases {
		c.draw(rand.New(rand.NewPCG(1, uint64(i))))
		if err := c.write(filepath.Join(dir, c.name)); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := exec.Command(python, "testdata/run_onnx.py", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			var outputs []onnxOutput
			data, err := os.ReadFile(filepath.Join(dir, c.name+".json"))
			if err := errors.Join(err, json.Unmarshal(data, &outputs)); err != nil {
				t.Fatal(err)
			}
			var signatures []string
			for _, o := range outputs {
				signatures = append(signatures, o.Signature)
			}
			if got := strings.Join(signatures, ", "); got != c.outputs {
				t.Fatalf("the outputs are %s, not %s", got, c.outputs)
			}
			// Rounding can tip a near tie, or an integer that is all but a half.
			differing, largest := c.compare(t, outputs)
			if t.Logf("%d whole numbers differ, and real ones by %.1e of the range", differing, largest); differing > 3 || largest > 1e-4 {
				t.Fail()
			}
		})
	}
}
