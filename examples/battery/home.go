package main

import (
	"math"
	"math/rand/v2"

	"github.com/hba2c/hba2c"
)

const (
	capacity    = 13.5 // kWh
	maxPower    = 5.0  // kW, in or out
	efficiency  = 0.95 // each way
	wear        = 0.02 // $ for each kWh that the battery gives
	panels      = 7.0  // kW at noon under a clear sky
	exportPrice = 0.03 // $/kWh

	nightPrice, dayPrice, peakPrice = 0.14, 0.28, 0.48 // $/kWh
)

func price(hour int) float64 {
	switch {
	case hour < 6:
		return nightPrice
	case hour >= 16 && hour < 22:
		return peakPrice
	}
	return dayPrice
}

// usualLoad is the household's mean draw in kW, by the hour.
var usualLoad = [24]float64{.4, .4, .4, .4, .4, .5, .9, 1.2, .9, .6, .6, .6, .7, .6, .6, .7, 1, 1.5, 1.9, 1.8, 1.5, 1.1, .7, .5}

// A home has solar panels and a battery. A step is an hour, and an episode a week.
type home struct {
	rng      *rand.Rand
	hour     int
	charge   float64 // kWh
	sky      float64 // the share of a clear day's sun that today brings
	forecast float64 // of sky
	usage    float64 // today's load, as a multiple of the usual
	load     float64 // kW, in the coming hour
	solar    float64 // kW, likewise
}

func newHome() *home { return new(home) }

// The entries of an observation.
const (
	obsHour = iota
	obsPrice
	obsCharge
	obsNetLoad
	obsForecast
)

func (h *home) Spec() hba2c.Spec {
	return hba2c.Spec{
		Name: "HomeBattery", TimeLimit: 7 * 24,
		Observation: []hba2c.Field{
			hba2c.IntegerBox("hour", 0, 23),
			hba2c.Box("price_per_kwh", nightPrice, peakPrice),
			hba2c.Box("charge_kwh", 0, capacity),
			hba2c.Box("load_less_solar_kw", -panels, math.Inf(1)),
			hba2c.Box("forecast_noon_solar_kw", 0, panels),
		},
		Action: []hba2c.Field{hba2c.Discrete("mode", modes)},
	}
}

// The inverter's modes.
const (
	selfUse    = iota // store spare solar power, and cover the load from the battery
	hold              // store spare solar power, and cover the load from the grid
	gridCharge        // charge at half the greatest power, from the grid if need be
	modes
)

func (h *home) Reset(rng *rand.Rand, obs []float64) error {
	*h = home{rng: rng, hour: -1, charge: 1}
	h.nextHour(obs)
	return nil
}

func (h *home) Step(a hba2c.Action, obs []float64) (float64, hba2c.End, error) {
	power := h.solar - h.load // into the battery
	switch a.Discrete[0] {
	case hold:
		power = max(power, 0)
	case gridCharge:
		power = max(power, maxPower/2)
	}
	in := min(max(power, 0), maxPower, (capacity-h.charge)/efficiency)
	out := min(max(-power, 0), maxPower, h.charge*efficiency)
	h.charge = min(max(h.charge+in*efficiency-out/efficiency, 0), capacity)

	grid := h.load - h.solar + in - out
	cost := max(grid, 0)*price(h.hour) + min(grid, 0)*exportPrice + out*wear
	h.nextHour(obs)
	return -cost, hba2c.Running, nil
}

func (h *home) nextHour(obs []float64) {
	if h.hour = (h.hour + 1) % 24; h.hour == 0 {
		h.sky, h.usage = h.rng.Float64(), 0.8+0.4*h.rng.Float64()
		h.forecast = min(max(h.sky+0.1*h.rng.NormFloat64(), 0), 1)
	}
	sun := max(math.Sin(math.Pi*(float64(h.hour)-6.5)/10), 0)
	h.solar = panels * h.sky * sun * sun
	h.load = usualLoad[h.hour] * h.usage * (0.7 + 0.6*h.rng.Float64())

	obs[obsHour], obs[obsPrice], obs[obsCharge] = float64(h.hour), price(h.hour), h.charge
	obs[obsNetLoad], obs[obsForecast] = h.load-h.solar, panels*h.forecast
}
