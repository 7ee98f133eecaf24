package main

/*
__attribute__((noinline)) static void spin_in_c(void)
{
    for (volatile int i = 0; i < 500000; i++)
        continue;
}
*/
import "C"

func inC() { C.spin_in_c() }

//export RunWork
func RunWork() { Work() }
