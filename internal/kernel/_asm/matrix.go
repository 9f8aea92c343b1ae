package main

// block is the number of columns that every kernel's sizes are a multiple of.
const block = 16

// product is c = start + a·b, or a·b if start is nil. Strides are in bytes, and
// a has one for each axis, so that it can be read transposed. Every element is
// summed in the order of k whatever tile it falls in, so a row's result does
// not depend on which rows it is multiplied with.
func product(b *builder) {
	p := tiler{builder: b, c: b.arg("c"), start: b.arg("start"), a: b.arg("a"),
		aRow: b.arg("aRow"), aColumn: b.arg("aColumn"), bRow: b.arg("bRow")}
	m := b.arg("m")
	for rows := 6; rows > 0; rows-- {
		b.consume(m, rows, func() { p.strip(rows) })
	}
}

// A tiler holds the pointers to the strip of rows that product has reached.
type tiler struct {
	*builder
	c, start, a, aRow, aColumn, bRow gp
}

// strip multiplies that many rows, in the widest tiles that fit the registers.
func (t tiler) strip(rows int) {
	left := t.arg("n")
	for columns := 8 * block; columns >= block; columns /= 2 {
		if width := columns / t.lanes(); rows*width+min(rows, width)+2 <= t.vectors() {
			t.consume(left, columns, func() { t.tile(rows, width, left) })
		}
	}
	noStart := t.newLabel()
	for range rows {
		t.addArg(t.c, "cRow")
		t.add(t.a, t.aRow)
	}
	t.jumpIfLess(t.start, 1, noStart)
	for range rows {
		t.addArg(t.start, "startRow")
	}
	t.label(noStart)
}

// tile computes rows × width vectors of c, with left columns still to go.
func (t tiler) tile(rows, width int, left gp) {
	sums := make([][]vec, rows)
	for i := range sums {
		sums[i] = t.newVecs(width)
	}
	p := t.newGP()
	seek := func() { // p = the tile's offset within a row
		t.set(p, -4)
		t.multiply(p, left)
		for range 4 {
			t.addArg(p, "n")
		}
	}
	each := func(base gp, stride string, do func(sum vec, place mem)) {
		seek()
		t.add(p, base)
		for _, row := range sums {
			for j, sum := range row {
				do(sum, at(p, j*t.bytes()))
			}
			t.addArg(p, stride)
		}
	}

	noStart, ready := t.newLabel(), t.newLabel()
	t.jumpIfLess(t.start, 1, noStart)
	each(t.start, "startRow", t.load)
	t.jump(ready)
	t.label(noStart)
	for _, row := range sums {
		for _, sum := range row {
			t.zero(sum)
		}
	}
	t.label(ready)

	seek()
	t.addArg(p, "b")
	t.accumulate(sums, p)
	each(t.c, "cRow", func(sum vec, place mem) { t.store(place, sum) })
}

// accumulate is the inner loop, over k, with b pointing at the tile's columns.
func (t tiler) accumulate(sums [][]vec, b gp) {
	// One pointer reaches three rows of a.
	upper, lower := t.newGP(), t.newGP()
	t.move(upper, t.a)
	t.move(lower, t.a)
	for range 3 {
		t.add(lower, t.aRow)
	}
	fromA := func(dst vec, i int) {
		t.broadcast(dst, mem{base: []gp{upper, lower}[i/3], index: t.aRow, scale: i % 3})
	}
	fromB := func(dst vec, j int) { t.load(dst, at(b, j*t.bytes())) }
	t.consume(t.arg("k"), 1, func() {
		// Hold the shorter side of the tile in registers, and stream the longer.
		hold, stream, held, streamed := fromB, fromA, len(sums[0]), len(sums)
		sum := func(s, h int) vec { return sums[s][h] }
		if held > streamed {
			hold, stream, held, streamed = fromA, fromB, streamed, held
			sum = func(s, h int) vec { return sums[h][s] }
		}
		fixed, passing := t.newVecs(held), t.newVecs(2)
		for h, v := range fixed {
			hold(v, h)
		}
		for s := range streamed {
			stream(passing[s%2], s)
			for h, v := range fixed {
				t.mulAdd(sum(s, h), v, passing[s%2])
			}
		}
		t.add(b, t.bRow)
		t.add(upper, t.aColumn)
		if len(sums) > 3 {
			t.add(lower, t.aColumn)
		}
	})
}

// rowProduct is y = start + x·w for one row. Alone, a row's sums would each wait
// for the multiply-add before, so those of a narrow row are made in interleaved parts.
func rowProduct(b *builder) {
	y, start, columns, stride, left := b.arg("y"), b.arg("start"), b.arg("w"), b.arg("wRow"), b.arg("n")
	for _, tile := range [][2]int{{b.vectors() / 2, 1}, {4, 3}, {1, 3}} {
		width, parts := tile[0], tile[1]
		b.consume(left, width*b.lanes(), func() {
			sums, x, w, k := b.newVecs(parts*width), b.arg("x"), b.newGP(), b.arg("k")
			for j, sum := range sums {
				if j < width {
					b.load(sum, at(start, j*b.bytes()))
				} else {
					b.zero(sum)
				}
			}
			b.move(w, columns)
			for _, depth := range []int{parts, 1} {
				b.consume(k, depth, func() {
					factor := b.newVec()
					for part := range depth {
						b.broadcast(factor, at(x, 0))
						for j, sum := range sums[part*width:][:width] {
							b.scope(func() { b.mulAdd(sum, factor, b.loaded(at(w, j*b.bytes()))) })
						}
						b.addConst(x, 4)
						b.add(w, stride)
					}
				})
			}
			for j, sum := range sums[:width] {
				for part := 1; part < parts; part++ {
					b.binary(opAdd, sum, sum, sums[part*width+j])
				}
				b.store(at(y, j*b.bytes()), sum)
			}
			for _, pointer := range []gp{y, start, columns} {
				b.addConst(pointer, width*b.bytes())
			}
		})
	}
}

// rowDots is y[i] = a[rows[i]]·x, or a[i]·x if rows is nil.
func rowDots(b *builder) {
	y, rows, stride, position := b.arg("y"), b.arg("rows"), b.arg("aRow"), b.newGP()
	b.set(position, 0)
	b.consume(b.arg("m"), 1, func() {
		row, x, left, plain := b.newGP(), b.arg("x"), b.arg("n"), b.newLabel()
		b.move(row, position)
		b.jumpIfLess(rows, 1, plain)
		b.loadIndex(row, rows)
		b.addConst(rows, 4)
		b.label(plain)
		b.multiply(row, stride)
		b.addArg(row, "a")

		sums := b.newVecs(4) // enough to hide the latency of a multiply-add
		for _, sum := range sums {
			b.zero(sum)
		}
		for _, width := range []int{len(sums), 1} {
			b.consume(left, width*b.lanes(), func() {
				for j, sum := range sums[:width] {
					b.mulAdd(sum, b.loaded(at(row, j*b.bytes())), b.loaded(at(x, j*b.bytes())))
				}
				b.addConst(row, width*b.bytes())
				b.addConst(x, width*b.bytes())
			})
		}
		b.binary(opAdd, sums[0], sums[0], sums[1])
		b.binary(opAdd, sums[2], sums[2], sums[3])
		b.binary(opAdd, sums[0], sums[0], sums[2])
		b.storeSum(at(y, 0), sums[0], sums[1])
		b.addArg(y, "yStep")
		b.addConst(position, 1)
	})
}

// rowSum is y = Σ weights[i]·a[rows[i]].
func rowSum(b *builder) {
	y, a, stride, left := b.arg("y"), b.arg("a"), b.arg("aRow"), b.arg("n")
	for _, width := range []int{b.vectors() / 2, 4, 1} {
		b.consume(left, width*b.lanes(), func() {
			sums, rows, weights := b.newVecs(width), b.arg("rows"), b.arg("weights")
			for _, sum := range sums {
				b.zero(sum)
			}
			b.consume(b.arg("m"), 1, func() {
				row, weight, x := b.newGP(), b.newVec(), b.newVec()
				b.loadIndex(row, rows)
				b.multiply(row, stride)
				b.add(row, a)
				b.broadcast(weight, at(weights, 0))
				for j, sum := range sums {
					b.load(x, at(row, j*b.bytes()))
					b.mulAdd(sum, x, weight)
				}
				b.addConst(rows, 4)
				b.addConst(weights, 4)
			})
			for j, sum := range sums {
				b.store(at(y, j*b.bytes()), sum)
			}
			b.addConst(y, width*b.bytes())
			b.addConst(a, width*b.bytes())
		})
	}
}

// transpose turns m × n of src into n × m of dst, a square of vectors at a
// time. Zipping the upper half of a square with the lower, log₂(lanes) times
// over, transposes it.
func transpose(b *builder) {
	side := b.lanes()
	zip := b.zipper(b.newVec(), b.newVec())
	srcStrip, dstStrip := b.arg("src"), b.arg("dst")
	b.consume(b.arg("m"), side, func() {
		src, dst, p := b.newGP(), b.newGP(), b.newGP()
		b.move(src, srcStrip)
		b.move(dst, dstStrip)
		b.consume(b.arg("n"), side, func() {
			square, free := b.newVecs(side), b.newVecs(2)
			b.move(p, src)
			for _, row := range square {
				b.load(row, at(p, 0))
				b.addArg(p, "srcRow")
			}
			for round := 1; round < side; round *= 2 {
				var zipped []vec
				for i := range side / 2 {
					zip(free[0], free[1], square[i], square[i+side/2])
					zipped = append(zipped, free...)
					free = []vec{square[i], square[i+side/2]}
				}
				square = zipped
			}
			for _, row := range square {
				b.store(at(dst, 0), row)
				b.addArg(dst, "dstRow")
			}
			b.addConst(src, b.bytes())
		})
		for range side {
			b.addArg(srcStrip, "srcRow")
		}
		b.addConst(dstStrip, b.bytes())
	})
}

// peak does n multiply-adds in registers, as fast as the core can. Benchmarks
// measure the other kernels against it.
func peak(b *builder) {
	sums, x := b.newVecs(b.vectors()-2), b.newConstant(1e-3)
	for _, sum := range sums {
		b.zero(sum)
	}
	b.consume(b.arg("n"), len(sums)*b.lanes(), func() {
		for _, sum := range sums {
			b.mulAdd(sum, x, x)
		}
	})
}
