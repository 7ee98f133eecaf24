// Spins in a call that is inlined twice, below a generic function and a frame of 32 KiB. It imports
// nothing, so that building it for another architecture compiles only the runtime.
package main

var sink int

func mix(total, i int) int {
	return total*31 + i ^ total>>3 // in mix
}

func step(total, i int) int {
	return mix(total, i) + 1 // calls mix
}

//go:noinline
func leaf(count int) {
	for i := 0; i < count; i++ {
		sink = step(sink, i) // calls step
	}
}

//go:noinline
func roomy(count int) {
	var room [32 << 10]byte
	room[sink&0xff] = 1
	leaf(count)
	sink += int(room[count&0xff])
}

// Work is what a plugin's host calls.
//
//go:noinline
func Work() {
	for i := 0; i < 100; i++ {
		repeat(1000000)
		inC()
	}
}

func main() { Work() }
