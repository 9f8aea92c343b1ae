package main

// softmax is kernel.Softmax, on a vector of columns at a time.
func softmax(b *builder) {
	logP, p, entropy, stride := b.arg("logP"), b.arg("p"), b.arg("entropy"), b.arg("row")
	eachRow := func(body func(logP, p mem)) {
		b.scope(func() {
			offset := b.newGP()
			b.set(offset, 0)
			b.consume(b.arg("m"), 1, func() {
				body(mem{base: logP, index: offset, scale: 1}, mem{base: p, index: offset, scale: 1})
				b.add(offset, stride)
			})
		})
	}
	b.consume(b.arg("n"), b.lanes(), func() {
		top, sum := b.loaded(at(logP, 0)), b.newVec()
		eachRow(func(logP, _ mem) { b.binary(opMax, top, top, b.loaded(logP)) })
		b.zero(sum)
		b.scope(func() {
			raise, negligible := b.exponential(), b.vecArg("negligible")
			eachRow(func(logP, p mem) {
				x := b.loaded(logP)
				b.binary(opSub, x, x, top)
				b.store(logP, x)
				raise(x)
				b.binary(opMax, x, negligible, x)
				b.binary(opSub, x, x, negligible)
				b.store(p, x)
				b.binary(opAdd, sum, sum, x)
			})
		})

		share, total := b.newConstant(1), b.newVec()
		b.binary(opDiv, share, share, sum)
		b.scope(func() { b.log(sum) })
		b.zero(total)
		eachRow(func(logP, p mem) {
			x, y := b.loaded(logP), b.loaded(p)
			b.binary(opSub, x, x, sum)
			b.binary(opMul, y, y, share)
			b.store(logP, x)
			b.store(p, y)
			b.mulSub(total, x, y)
		})
		b.store(at(entropy, 0), total)
		for _, pointer := range []gp{logP, p, entropy} {
			b.addConst(pointer, b.bytes())
		}
	})
}
