package kernel

// supported lists NEON, which every arm64 processor has.
func supported() []*routines { return []*routines{&neon} }
