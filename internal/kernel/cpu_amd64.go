package kernel

import "golang.org/x/sys/cpu"

// supported lists the sets that this processor runs, fastest first.
// GODEBUG=cpu.avx512f=off, or cpu.avx2=off, takes them off the list.
func supported() []*routines {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case x.HasAVX512F && x.HasAVX512DQ:
		return []*routines{&avx512, &avx2}
	}
	return []*routines{&avx2}
}
