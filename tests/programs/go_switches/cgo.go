package main

// #cgo CFLAGS: -O2 -g -fomit-frame-pointer -I${SRCDIR}/..
// #include "calls.h"
import "C"

func init() {
	parts["call"] = callC
	parts["short-calls"] = callOften
	parts["nested-go"] = func() { goLevel(3, C.LEAF_IN_GO) }
	parts["nested-c"] = func() { goLevel(3, C.LEAF_IN_C) }
	parts["thread"] = func() { C.run_thread() }
	parts["handler"] = raiseInC
}

//go:noinline
func callC() {
	C.call_leaf()
}

//go:noinline
func callOften() {
	for more := budget(); more(); {
		for i := 0; i < 1000; i++ {
			C.call_back()
		}
	}
}

//go:noinline
func raiseInC() {
	C.raise_signal()
}

//export goNothing
func goNothing() {}

//export goLevel
//go:noinline
func goLevel(depth, leaf C.int) {
	if depth == 0 {
		spin()
	} else {
		C.c_level(depth, leaf)
	}
}
