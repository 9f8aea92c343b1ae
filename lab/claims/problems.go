package claims

import (
	_ "embed"
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c/lab"
)

// referenceFile has 5 states, 3 actions and one-hot features. It was picked for
// its slope near −1/2.
//
//go:embed mdp-onehot.json
var referenceFile []byte

func referenceMDP() (*lab.MDP, error) { return lab.Parse(referenceFile) }

// randomMDPs describes what randomMDP draws.
const randomMDPs = "Garnet MDPs with 4 to 10 states, 2 to 4 actions and γ from 0.6 to 0.95"

// randomMDP is a small Garnet MDP that nobody picked.
func randomMDP(rng *rand.Rand, withFeatures bool) (*lab.MDP, error) {
	states := 4 + rng.IntN(7)
	m, err := lab.Garnet(rng, states, 2+rng.IntN(3), 3+rng.IntN(states-2), 0.6+0.35*rng.Float64())
	if err != nil || !withFeatures {
		return m, err
	}
	return m.WithRandomFeatures(rng, 2+rng.IntN(states/2-1), logUniform(rng, 1, 10))
}

// uniformOn evaluates the uniform policy of an MDP that was just made.
func uniformOn(m *lab.MDP, err error) (*lab.MDP, *lab.Policy, error) {
	if err != nil {
		return nil, nil, err
	}
	p, err := m.Evaluate(nil)
	return m, p, err
}

func logUniform(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}
