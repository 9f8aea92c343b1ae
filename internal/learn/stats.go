package learn

// Stats are sums over the updates since their reader last cleared them.
type Stats struct {
	Scored  float64 // rows that went into the actor's gradients, and over them:
	Entropy float64
	KL      float64 // from the policy that acted
	Clipped float64
	AtBound float64

	Targets  Moments // of the critic
	Residual Moments // target − V, before the critic's update
}

func (s *Stats) addActor(other *Stats) {
	s.Scored += other.Scored
	s.Entropy += other.Entropy
	s.KL += other.KL
	s.Clipped += other.Clipped
	s.AtBound += other.AtBound
}

// Moments are the sums behind a mean and a variance.
type Moments struct{ Count, Sum, Squares float64 }

// Add counts one more value.
func (m *Moments) Add(x float64) {
	m.Count++
	m.Sum += x
	m.Squares += x * x
}

// Merge counts the values of other too.
func (m *Moments) Merge(other Moments) {
	m.Count += other.Count
	m.Sum += other.Sum
	m.Squares += other.Squares
}

// Mean is NaN without values.
func (m Moments) Mean() float64 { return m.Sum / m.Count }

// Variance is that of the values themselves, with no correction for the sample's size.
func (m Moments) Variance() float64 { return max(0, m.Squares/m.Count-m.Mean()*m.Mean()) }

func momentsOf(values []float32) Moments {
	var sum, squares float64
	for _, v := range values {
		sum += float64(v)
		squares += float64(v) * float64(v)
	}
	return Moments{float64(len(values)), sum, squares}
}
