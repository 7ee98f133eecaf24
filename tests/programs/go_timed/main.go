// Calls functions in the ways that a return probe would crash: stacks grow, and move, under them.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

//go:noinline
func descend(depth int) int {
	var padding [64]int
	padding[depth%64] = depth
	if depth == 0 {
		runtime.GC()
		return 0
	}
	return descend(depth-1) + padding[depth%64]
}

//go:noinline
func nap(number int, label string) int {
	time.Sleep(20 * time.Millisecond)
	return number + len(label)
}

//go:noinline
func panicAtOdd(number int) {
	if number%2 == 1 {
		panic(number)
	}
}

func survive(number int) {
	defer func() { recover() }()
	panicAtOdd(number)
}

func main() {
	var group sync.WaitGroup
	var sums [8]int
	for i := range sums {
		group.Add(1)
		go func(i int) {
			defer group.Done()
			for number := 0; number < 4; number++ {
				survive(number)
			}
			sums[i] = descend(299) + nap(i, "abc") - i
		}(i)
	}
	group.Wait()
	fmt.Println(sums)
}
