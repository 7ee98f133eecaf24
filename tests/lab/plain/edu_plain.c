// SPDX-License-Identifier: MIT OR GPL-2.0
// The example driver without its probes, as Kbuild here builds it.

#include "edu_main.c"
