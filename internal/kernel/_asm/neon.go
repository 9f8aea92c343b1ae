package main

import (
	"fmt"
	"io"
	"math"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon is arm64's vector unit. avo has no arm64, so this writes text, with the
// encodings of the float instructions that Go's assembler lacks.
type neon struct {
	out       io.Writer
	signature *gotypes.Signature
}

// Registers that the backend keeps for itself.
const (
	neonSpareGP  gp  = generalRegisters
	neonSpareVec vec = 31
)

func (n neon) emit(format string, args ...any) { fmt.Fprintf(n.out, "\t"+format+"\n", args...) }

// encode writes an instruction on four float32 lanes.
func (n neon) encode(name string, opcode uint32, dst, a, b vec) {
	n.emit("WORD $0x%08x // %s", opcode|uint32(b)<<16|uint32(a)<<5|uint32(dst), name)
}

func (n neon) lanes() int   { return 4 }
func (n neon) vectors() int { return int(neonSpareVec) }

func (n neon) param(name string) string {
	basic, err := n.signature.Params().Lookup(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr.Asm()
}

// indexed returns a register that holds m's address, less its offset.
func (n neon) indexed(m mem) gp {
	if m.scale == 0 {
		return m.base
	}
	n.emit("ADD R%d<<%d, R%d, R%d", m.index, m.scale-1, m.base, neonSpareGP)
	return neonSpareGP
}

func (n neon) loadArg(dst gp, name string) { n.emit("MOVD %s, R%d", n.param(name), dst) }
func (n neon) addArg(dst gp, name string) {
	n.loadArg(neonSpareGP, name)
	n.add(dst, neonSpareGP)
}

func (n neon) broadcastArg(dst vec, name string) {
	n.emit("FMOVS %s, F%d", n.param(name), dst)
	n.emit("VDUP V%d.S[0], V%d.S4", dst, dst)
}

func (n neon) move(dst, src gp)          { n.emit("MOVD R%d, R%d", src, dst) }
func (n neon) set(dst gp, value int)     { n.emit("MOVD $%d, R%d", value, dst) }
func (n neon) add(dst, src gp)           { n.emit("ADD R%d, R%d", src, dst) }
func (n neon) addConst(dst gp, step int) { n.emit("ADD $%d, R%d", step, dst) }
func (n neon) multiply(dst, src gp)      { n.emit("MUL R%d, R%d", src, dst) }
func (n neon) loadIndex(dst, address gp) { n.emit("MOVW (R%d), R%d", address, dst) }

func (n neon) label(name string) { fmt.Fprintf(n.out, "%s:\n", name) }
func (n neon) jump(label string) { n.emit("B %s", label) }
func (n neon) ret()              { n.emit("RET") }
func (n neon) jumpIfLess(a gp, value int, label string) {
	n.emit("CMP $%d, R%d", value, a)
	n.emit("BLT %s", label)
}

func (n neon) load(dst vec, m mem)      { n.emit("FMOVQ %d(R%d), F%d", m.offset, n.indexed(m), dst) }
func (n neon) store(m mem, src vec)     { n.emit("FMOVQ F%d, %d(R%d)", src, m.offset, n.indexed(m)) }
func (n neon) broadcast(dst vec, m mem) { n.emit("VLD1R (R%d), [V%d.S4]", n.indexed(m), dst) }
func (n neon) zero(dst vec)             { n.emit("VMOVI $0, V%d.B16", dst) }
func (n neon) mulAdd(acc, a, b vec)     { n.emit("VFMLA V%d.S4, V%d.S4, V%d.S4", b, a, acc) }
func (n neon) mulSub(acc, a, b vec)     { n.emit("VFMLS V%d.S4, V%d.S4, V%d.S4", b, a, acc) }

func (n neon) horner(p, x, c vec) {
	n.unary(opCopy, neonSpareVec, c)
	n.mulAdd(neonSpareVec, p, x)
	n.unary(opCopy, p, neonSpareVec)
}

func (n neon) constant(dst vec, x float32) {
	n.emit("MOVD $0x%08x, R%d", math.Float32bits(x), neonSpareGP)
	n.emit("VDUP R%d, V%d.S4", neonSpareGP, dst)
}

type encoding struct {
	name   string
	opcode uint32
}

func (n neon) binary(op binaryOp, dst, a, b vec) {
	e := [...]encoding{
		opAdd: {"fadd", 0x4e20d400}, opSub: {"fsub", 0x4ea0d400},
		opMul: {"fmul", 0x6e20dc00}, opDiv: {"fdiv", 0x6e20fc00},
		opMin: {"fmin", 0x4ea0f400}, opMax: {"fmax", 0x4e20f400},
		opAddInt: {"add", 0x4ea08400}, opSubInt: {"sub", 0x6ea08400},
	}[op]
	n.encode(e.name, e.opcode, dst, a, b)
}

func (n neon) unary(op unaryOp, dst, a vec) {
	if op == opCopy {
		n.emit("VMOV V%d.B16, V%d.B16", a, dst)
		return
	}
	e := [...]encoding{
		opSqrt: {"fsqrt", 0x6ea1f800}, opRound: {"frintn", 0x4e218800},
		opToInt: {"fcvtns", 0x4e21a800}, opToFloat: {"scvtf", 0x4e21d800},
		opToExponent: {"shl 23", 0x4f375400}, opFromExponent: {"sshr 23", 0x4f290400},
	}[op]
	n.encode(e.name, e.opcode, dst, a, 0)
}

func (n neon) storeSum(m mem, src, _ vec) {
	for range 2 {
		n.encode("faddp", 0x6e20d400, src, src, src)
	}
	n.emit("FMOVS F%d, %d(R%d)", src, m.offset, n.indexed(m))
}

func (n neon) zipper(_, _ vec) func(low, high, a, b vec) {
	return func(low, high, a, b vec) {
		n.emit("VZIP1 V%d.S4, V%d.S4, V%d.S4", b, a, low)
		n.emit("VZIP2 V%d.S4, V%d.S4, V%d.S4", b, a, high)
	}
}
