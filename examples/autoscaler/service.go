package main

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

const (
	perReplica   = 100.0     // requests a second
	startUp      = 5         // minutes before a new replica serves; it is paid for meanwhile
	replicaPrice = 0.60 / 60 // $ a minute
	dropPrice    = 0.00002   // $ for each request that is turned away

	jobPeriod, jobLength = 30, 5  // minutes
	mostJobs             = 2400.0 // requests a second
)

// headrooms are the choices of how many replicas to run beyond the last minute's need.
var headrooms = []int{0, 1, 2, 4, 8, 16, 24}

// A service meets traffic that follows the day and wanders. On each half hour
// it surges, as clients run the jobs that they have booked. A step is a minute.
type service struct {
	rng      *rand.Rand
	minute   int     // of the day
	wander   float64 // the logarithm of traffic over its usual level
	booked   float64 // requests a second, of the present or the next jobs
	traffic  float64 // requests a second, in the last minute
	ready    int
	starting [startUp]int // by the minutes that they have left
}

func newService() *service { return new(service) }

// The entries of an observation.
const (
	obsUntilJobs = iota
	obsBooked
	obsTraffic
	obsReady
	obsStarting
)

func (s *service) Spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "Autoscaler", TimeLimit: 6 * 60,
		Observation: []hba2c.Field{
			hba2c.IntegerBox("minutes_until_jobs", 1, jobPeriod),
			hba2c.Box("booked_requests_per_second", 0, mostJobs),
			hba2c.Box("requests_per_second", 0, math.Inf(1)),
			hba2c.IntegerBox("replicas_ready", 0, math.Inf(1)),
			hba2c.IntegerBox("replicas_starting", 0, math.Inf(1), startUp),
		},
		Action: []hba2c.Field{hba2c.Discrete("headroom", len(headrooms))},
	}
}

func (s *service) Reset(rng *rand.Rand, obs []float64) error {
	*s = service{rng: rng, minute: 60 * rng.IntN(24), wander: 0.15 * rng.NormFloat64()}
	s.nextMinute()
	s.ready = needed(s.traffic) + 1
	s.observe(obs)
	return nil
}

func (s *service) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	replicas := s.scaleTo(needed(s.traffic) + headrooms[a.Discrete[0]])
	s.nextMinute()
	dropped := 60 * max(s.traffic-perReplica*float64(s.ready), 0)
	s.observe(obs)
	return -(replicaPrice*float64(replicas) + dropPrice*dropped), hba2c.Running, nil
}

func needed(traffic float64) int { return int(math.Ceil(traffic / perReplica)) }

// scaleTo lets a minute pass, and returns how many replicas are paid for in it.
// One that is starting cannot be stopped.
func (s *service) scaleTo(wanted int) (replicas int) {
	s.ready = min(s.ready, wanted) + s.starting[0]
	copy(s.starting[:], s.starting[1:])
	replicas = s.ready
	for _, n := range s.starting[:startUp-1] {
		replicas += n
	}
	s.starting[startUp-1] = max(wanted-replicas, 0)
	return max(wanted, replicas)
}

func (s *service) nextMinute() {
	const day = 24 * 60
	s.minute = (s.minute + 1) % day
	s.wander = 0.98*s.wander + 0.03*s.rng.NormFloat64()
	s.traffic = (400 - 200*math.Cos(2*math.Pi*float64(s.minute)/day)) * math.Exp(s.wander)
	switch phase := s.minute % jobPeriod; {
	case phase < jobLength:
		s.traffic += s.booked
	case phase == jobLength:
		s.booked = mostJobs * math.Pow(s.rng.Float64(), 3) // most bookings are small
	}
}

func (s *service) observe(obs []float64) {
	obs[obsUntilJobs], obs[obsBooked] = float64(jobPeriod-s.minute%jobPeriod), s.booked
	obs[obsTraffic], obs[obsReady] = s.traffic, float64(s.ready)
	for i, n := range s.starting {
		obs[obsStarting+i] = float64(n)
	}
}
