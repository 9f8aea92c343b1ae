package hba2c_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hba2c/hba2c"
	"github.com/hba2c/hba2c/envs"
)

// A kitchenSink has every kind of field, and a mask. It pays for matching its observation.
type kitchenSink struct{ level, mode float64 }

func newKitchenSink() hba2c.Env { return new(kitchenSink) }

func (*kitchenSink) Spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "kitchen-sink", Args: map[string]string{"taps": "2"}, Threshold: new(-1.0), TimeLimit: 5,
		Observation: append(hba2c.Group("tank", hba2c.Box("level", math.Inf(-1), math.Inf(1))), hba2c.DiscreteFrom("mode", -1, 3), hba2c.MultiBinary("flags", 2)),
		Action:      []hba2c.Field{hba2c.DiscreteFrom("mode", -1, 4), hba2c.Box("flow", 100, 200), hba2c.IntegerBox("pumps", 0, 9), hba2c.MultiBinary("valve")},
	}
}

func (k *kitchenSink) Reset(rng *rand.Rand, obs []float64) error {
	k.level, k.mode = rng.Float64(), float64(rng.IntN(3)-1)
	copy(obs, []float64{1e9 + k.level, k.mode, float64(rng.IntN(2)), 1})
	return nil
}

func (k *kitchenSink) Step(a hba2c.Action, _ []float64) (float64, hba2c.End, error) {
	return -math.Abs(float64(a.Discrete[0])-k.mode) - math.Abs(a.Continuous[0]/100-1-k.level), hba2c.Terminated, nil
}

func (*kitchenSink) ActionMask(legal []bool) { legal[3] = false }

func (k *kitchenSink) MarshalBinary() ([]byte, error) { return fmt.Append(nil, k.level, k.mode), nil }

func (k *kitchenSink) UnmarshalBinary(data []byte) error {
	_, err := fmt.Sscan(string(data), &k.level, &k.mode)
	return err
}

var sinkObs, sinkMask = []float64{1e9 + 0.5, 1, 0, 1}, []bool{true, true, true, false, true, true}

func quickPolicy(t testing.TB, newEnv func() hba2c.Env) *hba2c.Policy {
	t.Helper()
	policy, err := hba2c.Train(t.Context(), newEnv, hba2c.Config{Steps: 8192})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestBadInputIsAnErrorAndNeverAnAction(t *testing.T) {
	policy := quickPolicy(t, newKitchenSink)
	for _, c := range []struct {
		obs   []float64
		legal []bool
		want  string
	}{
		{sinkObs[:3], sinkMask, "3 entries, not 4"},
		{[]float64{math.NaN(), 1, 0, 1}, sinkMask, `"tank.level" is NaN`},
		{[]float64{0, 1, 0, math.Inf(1)}, sinkMask, `"flags[1]" is +Inf`},
		{[]float64{0, 2, 0, 1}, sinkMask, `"mode" is 2`},
		{[]float64{0, 0.5, 0, 1}, sinkMask, `"mode" is 0.5`},
		{sinkObs, nil, "ActMasked"},
		{sinkObs, sinkMask[:5], "mask"},
		{sinkObs, []bool{true, true, true, true, false, false}, `"valve" no legal value`},
	} {
		var a hba2c.Action
		for _, err := range []error{policy.ActMasked(&a, c.obs, c.legal), policy.Sample(&a, c.obs, c.legal, rand.New(rand.NewPCG(1, 1)))} {
			if err == nil || !strings.Contains(err.Error(), c.want) || a.Discrete != nil {
				t.Errorf("got %v and %v, want an error with %q", a, err, c.want)
			}
		}
		batch := make([]hba2c.Action, 1)
		if policy.ActBatch(batch, c.obs, c.legal) == nil || batch[0].Discrete != nil {
			t.Errorf("ActBatch took what gives %q", c.want)
		}
	}
}

func TestActAndActBatchAgreeAcrossGoroutines(t *testing.T) {
	const rows = 101
	policy, rng := quickPolicy(t, newKitchenSink), rand.New(rand.NewPCG(1, 2))
	var obs []float64
	var legal []bool
	for range rows {
		obs = append(obs, 1e9+rng.Float64(), float64(rng.IntN(3)-1), 0, 1)
		legal = append(legal, rng.IntN(2) == 0, rng.IntN(2) == 0, true, false, true, rng.IntN(2) == 0)
	}
	batch := make([]hba2c.Action, rows)
	if err := policy.ActBatch(batch, obs, legal); err != nil {
		t.Fatal(err)
	}
	near := func(a, b float64) bool { return math.Abs(a-b) < 1e-3 }
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			var a hba2c.Action
			for i, want := range batch {
				err := policy.ActMasked(&a, obs[4*i:][:4], legal[6*i:][:6])
				if err != nil || !slices.Equal(a.Discrete, want.Discrete) || !slices.EqualFunc(a.Continuous, want.Continuous, near) ||
					!legal[6*i+a.Discrete[0]+1] || !legal[6*i+4+a.Discrete[1]] {
					t.Errorf("row %d: got %v, %v, and the batch has %v", i, a, err, want)
				}
			}
		})
	}
	group.Wait()
}

func TestDecisionsAllocateNothing(t *testing.T) {
	policy, rng, batch := quickPolicy(t, newKitchenSink), rand.New(rand.NewPCG(1, 2)), make([]hba2c.Action, 1)
	for name, decide := range map[string]func() error{
		"ActMasked": func() error { return policy.ActMasked(&batch[0], sinkObs, sinkMask) },
		"Sample":    func() error { return policy.Sample(&batch[0], sinkObs, sinkMask, rng) },
		"ActBatch":  func() error { return policy.ActBatch(batch, sinkObs, sinkMask) },
	} {
		var err error
		if n := testing.AllocsPerRun(200, func() { err = decide() }); n != 0 || err != nil {
			t.Errorf("%s: %g allocations, error %v", name, n, err)
		}
	}
}

func BenchmarkAct(b *testing.B) {
	for _, newEnv := range envs.All()[:3] {
		policy := quickPolicy(b, newEnv)
		obs, actions := make([]float64, 1024*policy.Spec().ObservationSize()), make([]hba2c.Action, 1024)
		b.Run(policy.Spec().Name, func(b *testing.B) {
			one := obs[:policy.Spec().ObservationSize()]
			for b.Loop() {
				if err := policy.Act(&actions[0], one); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(policy.Spec().Name+"/batch=1024", func(b *testing.B) {
			for b.Loop() {
				if err := policy.ActBatch(actions, obs, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
