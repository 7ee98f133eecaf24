// Spends CPU time behind each of the Go runtime's stack switches. The arguments choose which.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var parts = map[string]func(){
	"systemstack": onSystemStack,
	"morestack":   growStacks,
	"vdso":        readClock,
	"signal":      takeSignals,
}

var sink int

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Says whether a part has had its share of CPU time.
func budget() func() bool {
	end := cpuTime() + 120*time.Millisecond
	return func() bool { return cpuTime() < end }
}

//go:noinline
func spin() {
	for more := budget(); more(); {
		for i := 0; i < 1000000; i++ {
			sink += i ^ sink
		}
	}
}

//go:noinline
func onSystemStack() {
	text := make([]byte, 4096)
	for more := budget(); more(); {
		for i := 0; i < 100; i++ {
			runtime.Stack(text, false)
		}
	}
}

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

//go:noinline
func grow(done chan int) {
	done <- recurse(500)
}

//go:noinline
func growStacks() {
	done := make(chan int)
	for more := budget(); more(); {
		for i := 0; i < 100; i++ {
			go grow(done)
			<-done
		}
	}
}

//go:noinline
func readClock() {
	for more := budget(); more(); {
		for i := 0; i < 10000; i++ {
			sink += time.Now().Nanosecond()
		}
	}
}

//go:noinline
func takeSignals() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid, tid := syscall.Getpid(), syscall.Gettid()
	// Most of the time is the kernel's, so the handler needs more to get its samples.
	for round := 0; round < 5; round++ {
		for more := budget(); more(); {
			for i := 0; i < 100; i++ {
				syscall.Tgkill(pid, tid, syscall.SIGWINCH)
			}
		}
	}
}

//go:noinline
func runParts(done chan bool) {
	for _, name := range os.Args[1:] {
		parts[name]()
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go runParts(done)
	<-done
}
