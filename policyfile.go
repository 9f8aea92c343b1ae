package hba2c

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/hba2c/hba2c/internal/atomicfile"
	"github.com/hba2c/hba2c/internal/learn"
	"github.com/hba2c/hba2c/internal/nn"
	"github.com/hba2c/hba2c/internal/tensorfile"
)

// The reasons for which a policy or a checkpoint is refused, for errors.Is.
var (
	ErrDamaged = tensorfile.ErrDamaged // truncated, altered, or not ours
	ErrNewer   = tensorfile.ErrNewer   // in a format that a later release brought
)

// Save writes the policy to a file, atomically.
func (p *Policy) Save(path string) error { return atomicfile.Write(path, p.Write) }

// Write writes the policy as safetensors. Equal policies give equal bytes.
func (p *Policy) Write(w io.Writer) error {
	f := tensorfile.New("policy")
	p.put(f)
	return f.Write(w)
}

// Load reads a policy file.
func Load(path string) (*Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := ReadPolicy(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// ReadPolicy reads what Write wrote, for instance from an embedded file.
func ReadPolicy(r io.Reader) (*Policy, error) {
	f, err := tensorfile.Read(r, "policy")
	if err != nil {
		return nil, err
	}
	return getPolicy(f)
}

func (p *Policy) put(f *tensorfile.File) {
	moveSpec(f, &p.spec)
	f.JSON("hidden", p.actor.Hidden)
	p.moveValues(f)
}

func getPolicy(f *tensorfile.File) (*Policy, error) {
	var spec Spec
	var hidden []int
	moveSpec(f, &spec)
	f.JSON("hidden", &hidden)
	f.Fail(spec.Validate())
	f.Fail(new(Config).Set("actor.hidden", hidden))
	// Trust no size until the file is seen to hold that many numbers.
	tooShort := errors.New("it holds fewer weights than its network has")
	if f.Err() == nil && spec.ObservationSize()+countEntries(spec.Action) > f.Size() {
		f.Fail(tooShort)
	}
	if f.Err() != nil {
		return nil, f.Err()
	}
	l := newLayout(spec)
	normaliser := l.newNormaliser()
	shape := l.head.Shape(normaliser.Shape(), hidden)
	if shape.Size() > f.Size() {
		f.Fail(tooShort)
		return nil, f.Err()
	}
	p := newPolicy(l, normaliser, &learn.Actor{Net: nn.New(shape), Head: &l.head})
	if p.moveValues(f); f.Err() != nil {
		return nil, f.Err()
	}
	return p, nil
}

// moveSpec keeps the bounds in tensors, since JSON has no infinity.
func moveSpec(f *tensorfile.File, spec *Spec) {
	f.JSON("spec", spec)
	for role, fields := range map[string][]Field{"observation": spec.Observation, "action": spec.Action} {
		for i := range fields {
			tensorfile.Slice(f, fmt.Sprintf("%s.%d.low", role, i), &fields[i].Low)
			tensorfile.Slice(f, fmt.Sprintf("%s.%d.high", role, i), &fields[i].High)
		}
	}
}

func (p *Policy) moveValues(f *tensorfile.File) {
	tensorfile.Array(f, "policy.mean", p.normaliser.Mean)
	tensorfile.Array(f, "policy.scale", p.normaliser.Scale)
	packed, widths := p.actor.Pack(p.actor.Params), p.actor.Widths()
	rest := packed
	for i, out := range widths[1:] {
		weights := out * widths[i]
		tensorfile.Array(f, fmt.Sprintf("policy.layers.%d.weight", i), rest[:weights], out, widths[i])
		tensorfile.Array(f, fmt.Sprintf("policy.layers.%d.bias", i), rest[weights:][:out])
		rest = rest[weights+out:]
	}
	tensorfile.Array(f, "policy.log_std", rest)
	if !f.Reading() {
		return
	}
	if slices.ContainsFunc(packed, func(w float32) bool { return !(math.Abs(float64(w)) < learn.LargestWeight) }) ||
		slices.ContainsFunc(slices.Concat(p.normaliser.Mean, p.normaliser.Scale), func(x float64) bool { return !finite(x) }) {
		f.Fail(errors.New("it holds a number that is not finite, or too large to compute with"))
	}
	p.actor.Unpack(p.actor.Params, packed)
	p.actor.Refresh()
}
