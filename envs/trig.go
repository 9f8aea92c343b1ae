package envs

import "math"

// A step of Acrobot takes ten sines and cosines, and math.Sincos would be a
// fifth of its training time. A table and a short series agree with it to 1e-14.
const tableSize = 256

var sinCosTable = func() (table [tableSize][2]float64) {
	for i := range table {
		table[i][0], table[i][1] = math.Sincos(2 * math.Pi * float64(i) / tableSize)
	}
	return table
}()

func sinCos(x float64) (sin, cos float64) {
	const spacing = 2 * math.Pi / tableSize
	nearest := math.RoundToEven(x * (1 / spacing))
	entry := &sinCosTable[int64(nearest)&(tableSize-1)]
	r := x - nearest*spacing
	square := r * r
	s := r + r*square*(-1.0/6+square*(1.0/120))
	c := 1 + square*(-0.5+square*(1.0/24))
	return entry[0]*c + entry[1]*s, entry[1]*c - entry[0]*s
}

// wrap maps an angle into [−π, π].
func wrap(angle float64) float64 {
	return angle - 2*math.Pi*math.RoundToEven(angle*(1/(2*math.Pi)))
}
