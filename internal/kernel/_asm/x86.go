package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is AVX-512 with 16 lanes and AVX2 with 8, written through avo.
type x86 struct {
	*build.Context
	width     int
	constants map[string]operand.Mem // shared, since both sets go in one file
}

var (
	x86General = []reg.GPPhysical{
		reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI,
		reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
	}
)

func (x x86) lanes() int   { return x.width }
func (x x86) vectors() int { return 2 * x.width }

// sized names register v at a width of that many lanes.
func (x x86) sized(v vec, lanes int) reg.Register {
	return reg.Vector.Lookup(reg.Index(v), map[int]reg.Spec{4: reg.S128, 8: reg.S256, 16: reg.S512}[lanes])
}

func (x x86) v(v vec) reg.Register { return x.sized(v, x.width) }

func (x x86) address(m mem) operand.Mem {
	out := operand.Mem{Base: x86General[m.base], Disp: m.offset}
	if m.scale != 0 {
		out.Index, out.Scale = x86General[m.index], uint8(m.scale)
	}
	return out
}

func (x x86) param(name string) operand.Mem {
	basic, err := x.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (x x86) loadArg(dst gp, name string)       { x.MOVQ(x.param(name), x86General[dst]) }
func (x x86) addArg(dst gp, name string)        { x.ADDQ(x.param(name), x86General[dst]) }
func (x x86) broadcastArg(dst vec, name string) { x.VBROADCASTSS(x.param(name), x.v(dst)) }

func (x x86) move(dst, src gp)       { x.MOVQ(x86General[src], x86General[dst]) }
func (x x86) set(dst gp, n int)      { x.MOVQ(operand.I32(n), x86General[dst]) }
func (x x86) add(dst, src gp)        { x.ADDQ(x86General[src], x86General[dst]) }
func (x x86) addConst(dst gp, n int) { x.ADDQ(operand.I32(n), x86General[dst]) }
func (x x86) multiply(dst, src gp)   { x.IMULQ(x86General[src], x86General[dst]) }
func (x x86) loadIndex(dst, address gp) {
	x.MOVLQSX(x.address(at(address, 0)), x86General[dst])
}

func (x x86) label(name string) { x.Label(name) }
func (x x86) jump(label string) { x.JMP(operand.LabelRef(label)) }
func (x x86) jumpIfLess(a gp, n int, label string) {
	x.CMPQ(x86General[a], operand.I32(n))
	x.JL(operand.LabelRef(label))
}

func (x x86) ret() {
	x.VZEROUPPER()
	x.RET()
}

func (x x86) load(dst vec, m mem)      { x.VMOVUPS(x.address(m), x.v(dst)) }
func (x x86) store(m mem, src vec)     { x.VMOVUPS(x.v(src), x.address(m)) }
func (x x86) broadcast(dst vec, m mem) { x.VBROADCASTSS(x.address(m), x.v(dst)) }
func (x x86) zero(dst vec)             { x.VXORPS(x.v(dst), x.v(dst), x.v(dst)) }
func (x x86) mulAdd(acc, a, b vec)     { x.VFMADD231PS(x.v(b), x.v(a), x.v(acc)) }
func (x x86) mulSub(acc, a, b vec)     { x.VFNMADD231PS(x.v(b), x.v(a), x.v(acc)) }
func (x x86) horner(p, z, c vec)       { x.VFMADD213PS(x.v(c), x.v(z), x.v(p)) }

func (x x86) constant(dst vec, value float32) {
	bits := math.Float32bits(value)
	x.VBROADCASTSS(x.data(fmt.Sprintf("f%08x", bits), bits), x.v(dst))
}

// data returns the address of read-only words.
func (x x86) data(name string, words ...uint32) operand.Mem {
	if _, ok := x.constants[name]; !ok {
		x.constants[name] = x.StaticGlobal(name)
		x.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, word := range words {
			x.AppendDatum(operand.U32(word))
		}
	}
	return x.constants[name]
}

func (x x86) binary(op binaryOp, dst, a, b vec) {
	emit := [...]func(...operand.Op){
		opAdd: x.VADDPS, opSub: x.VSUBPS, opMul: x.VMULPS, opDiv: x.VDIVPS,
		opMin: x.VMINPS, opMax: x.VMAXPS, opAddInt: x.VPADDD, opSubInt: x.VPSUBD,
	}[op]
	emit(x.v(b), x.v(a), x.v(dst))
}

func (x x86) unary(op unaryOp, dst, a vec) {
	from, to := x.v(a), x.v(dst)
	switch op {
	case opCopy:
		x.VMOVAPS(from, to)
	case opSqrt:
		x.VSQRTPS(from, to)
	case opRound:
		if x.width == 16 {
			x.VRNDSCALEPS(operand.U8(8), from, to)
		} else {
			x.VROUNDPS(operand.U8(8), from, to)
		}
	case opToInt:
		x.VCVTPS2DQ(from, to)
	case opToFloat:
		x.VCVTDQ2PS(from, to)
	case opToExponent:
		x.VPSLLD(operand.U8(23), from, to)
	case opFromExponent:
		x.VPSRAD(operand.U8(23), from, to)
	}
}

func (x x86) storeSum(m mem, src, spare vec) {
	if x.width == 16 {
		x.VEXTRACTF64X4(operand.U8(1), x.v(src), x.sized(spare, 8))
		x.VADDPS(x.sized(spare, 8), x.sized(src, 8), x.sized(src, 8))
	}
	sum, half := x.sized(src, 4), x.sized(spare, 4)
	x.VEXTRACTF128(operand.U8(1), x.sized(src, 8), half)
	x.VADDPS(half, sum, sum)
	x.VMOVHLPS(sum, sum, half)
	x.VADDPS(half, sum, sum)
	x.VMOVSHDUP(sum, half)
	x.VADDSS(half, sum, sum)
	x.VMOVSS(sum, x.address(m))
}

func (x x86) zipper(spare1, spare2 vec) func(low, high, a, b vec) {
	if x.width == 8 {
		return func(low, high, a, b vec) {
			x.VUNPCKLPS(x.v(b), x.v(a), x.v(spare1))
			x.VUNPCKHPS(x.v(b), x.v(a), x.v(spare2))
			x.VPERM2F128(operand.U8(0x20), x.v(spare2), x.v(spare1), x.v(low))
			x.VPERM2F128(operand.U8(0x31), x.v(spare2), x.v(spare1), x.v(high))
		}
	}
	var order []uint32
	for i := range uint32(16) {
		order = append(order, i, i+16)
	}
	table := x.data("zip", order...)
	x.VMOVUPS(table, x.v(spare1))
	x.VMOVUPS(table.Offset(64), x.v(spare2))
	pick := func(dst, indices, a, b vec) {
		x.VMOVAPS(x.v(indices), x.v(dst))
		x.VPERMI2PS(x.v(b), x.v(a), x.v(dst))
	}
	return func(low, high, a, b vec) {
		pick(low, spare1, a, b)
		pick(high, spare2, a, b)
	}
}
