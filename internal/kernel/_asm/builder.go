package main

import "fmt"

// generalRegisters is how many a kernel may hold on any machine.
const generalRegisters = 13

// A builder writes one function: it hands out registers and lays out loops.
type builder struct {
	machine
	gps, vecs, labels int
}

// bytes is the size of a vector.
func (b *builder) bytes() int { return 4 * b.lanes() }

func (b *builder) newGP() gp {
	if b.gps++; b.gps > generalRegisters {
		panic("out of general registers")
	}
	return gp(b.gps - 1)
}

func (b *builder) newVec() vec {
	if b.vecs++; b.vecs > b.vectors() {
		panic("out of vector registers")
	}
	return vec(b.vecs - 1)
}

func (b *builder) newVecs(n int) []vec {
	list := make([]vec, n)
	for i := range list {
		list[i] = b.newVec()
	}
	return list
}

// scope frees the registers that body takes.
func (b *builder) scope(body func()) {
	gps, vecs := b.gps, b.vecs
	body()
	b.gps, b.vecs = gps, vecs
}

func (b *builder) arg(name string) gp {
	r := b.newGP()
	b.loadArg(r, name)
	return r
}

func (b *builder) vecArg(name string) vec {
	v := b.newVec()
	b.broadcastArg(v, name)
	return v
}

func (b *builder) newConstant(x float32) vec {
	v := b.newVec()
	b.constant(v, x)
	return v
}

func (b *builder) newLabel() string {
	b.labels++
	return fmt.Sprint("l", b.labels)
}

// consume runs body for as long as it can take step from count.
func (b *builder) consume(count gp, step int, body func()) {
	top, done := b.newLabel(), b.newLabel()
	b.label(top)
	b.jumpIfLess(count, step, done)
	b.scope(body)
	b.addConst(count, -step)
	b.jump(top)
	b.label(done)
}

// eachVector runs body along the n elements of the named arrays.
func (b *builder) eachVector(body func(p ...mem), arrays ...string) {
	offset := b.newGP()
	b.set(offset, 0)
	var places []mem
	for _, name := range arrays {
		places = append(places, mem{base: b.arg(name), index: offset, scale: 1})
	}
	b.consume(b.arg("n"), b.lanes(), func() {
		body(places...)
		b.addConst(offset, b.bytes())
	})
}

// loaded returns a new register that holds the vector at m.
func (b *builder) loaded(m mem) vec {
	v := b.newVec()
	b.load(v, m)
	return v
}

// polynomial loads coefficients, highest power first, and returns a function
// that evaluates them at x into a new register.
func (b *builder) polynomial(coefficients ...float32) func(x vec) vec {
	var held []vec
	for _, c := range coefficients {
		held = append(held, b.newConstant(c))
	}
	return func(x vec) vec {
		p := b.newVec()
		b.unary(opCopy, p, held[0])
		for _, c := range held[1:] {
			b.horner(p, x, c)
		}
		return p
	}
}
