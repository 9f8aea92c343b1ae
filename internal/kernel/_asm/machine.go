package main

// A machine is an instruction set, seen through the few operations that the
// kernels need. Each kernel is written once against it.
type machine interface {
	lanes() int   // float32 values in a vector
	vectors() int // vector registers that a kernel may hold

	// Arguments are named as in the kernel's signature.
	loadArg(dst gp, name string)
	addArg(dst gp, name string)
	broadcastArg(dst vec, name string)

	move(dst, src gp)
	set(dst gp, n int)
	add(dst, src gp)
	addConst(dst gp, n int)
	multiply(dst, src gp)
	loadIndex(dst, address gp) // an int32

	label(name string)
	jump(label string)
	jumpIfLess(a gp, n int, label string)
	ret()

	load(dst vec, m mem)
	store(m mem, src vec)
	broadcast(dst vec, m mem)
	constant(dst vec, x float32)
	zero(dst vec)
	binary(op binaryOp, dst, a, b vec)
	unary(op unaryOp, dst, a vec)
	mulAdd(acc, a, b vec)           // acc += a·b
	mulSub(acc, a, b vec)           // acc -= a·b
	horner(p, x, c vec)             // p = p·x + c
	storeSum(m mem, src, spare vec) // the sum of the lanes; src is lost
	// zipper returns a function that interleaves a and b into low and high.
	zipper(spare1, spare2 vec) func(low, high, a, b vec)
}

// Registers are numbered from 0, and each machine maps them to its own.
type (
	gp  int
	vec int
)

// mem is the address base + index·scale + offset, in bytes.
type mem struct {
	base, index   gp
	scale, offset int
}

func at(base gp, offset int) mem { return mem{base: base, offset: offset} }

type binaryOp int

const (
	opAdd binaryOp = iota
	opSub
	opMul
	opDiv
	opMin // a NaN in b comes through, here and in opMax
	opMax
	opAddInt
	opSubInt
)

type unaryOp int

const (
	opCopy unaryOp = iota
	opSqrt
	opRound
	opToInt // to the nearest
	opToFloat
	opToExponent   // << 23
	opFromExponent // >> 23, signed
)
