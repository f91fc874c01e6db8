// Spends its time in C, which Go runs on another stack.
package main

// __attribute__((noinline)) static void in_c(void) { for (volatile long i = 0; i < 100000000; i++); }
import "C"

//go:noinline
func cross() { C.in_c() }

func main() { cross() }
