// The copier for a target that has uprobes. Verifying its part for those takes 5 ms, which no other
// recording is to pay.
#define MEETS_UPROBES true
#include "capture/copier/copier.bpf.c"
