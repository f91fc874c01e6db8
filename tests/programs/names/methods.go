// A method, and a function that is inlined into it.
package main

type server struct{ sum uint64 }

func spin(rounds uint64) (sum uint64) {
	for i := uint64(0); i < rounds; i++ {
		sum += i ^ sum>>3
	}
	return
}

//go:noinline
func (s *server) handle() { s.sum = spin(100000000) }

//go:noinline
func serve(s *server) { s.handle(); s.sum++ }

func main() { serve(new(server)) }
