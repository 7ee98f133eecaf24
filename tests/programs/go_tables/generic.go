//go:build go1.18
// +build go1.18

package main

//go:noinline
func repeat[T ~int](count T) {
	roomy(int(count))
	sink++
}
