// The part of a probe that is particular to Windows. Not for programs to include or use.
//
// This header is the same for a program and a driver, and includes no header of either. A probe
// registers at its first pass, since no way to list variables in a section suits every compiler and
// linker here.
#ifndef KERNTIDE_DETAIL_PROBE_WINDOWS_H
#define KERNTIDE_DETAIL_PROBE_WINDOWS_H

#ifdef __cplusplus
#define KT_PROBE_API_ extern "C"
#else
#define KT_PROBE_API_ extern
#endif

// What this thread's probes have cost so far.
KT_PROBE_API_ kt_word kt_probe_mark(void);

KT_INLINE_ kt_word kt_probe_mark_(void)
{
    return kt_probe_mark();
}

#define KT_DEFINE_PROBE_(variable, ...) static struct kt_probe variable = __VA_ARGS__;
#define KT_PROBE_(variable) (&(variable))

#endif
