// Writes a CPU profile and a heap profile of itself.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var kept [][]byte

func inlined(x int) int { return x * x % 7 }

//go:noinline
func descend(depth int) (sum int) {
	if depth > 0 {
		sum = descend(depth - 1)
	}
	for i := 0; i < 20000000; i++ {
		sum += inlined(i)
	}
	return
}

func main() {
	runtime.MemProfileRate = 1
	cpu, _ := os.Create("cpu.pb.gz")
	pprof.StartCPUProfile(cpu)
	descend(5)
	pprof.StopCPUProfile()
	for i := 0; i < 10; i++ {
		kept = append(kept, make([]byte, 1<<16))
	}
	runtime.GC()
	heap, _ := os.Create("heap.pb.gz")
	pprof.WriteHeapProfile(heap)
}
