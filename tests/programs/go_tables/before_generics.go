//go:build !go1.18
// +build !go1.18

package main

//go:noinline
func repeat(count int) {
	roomy(count)
	sink++
}
