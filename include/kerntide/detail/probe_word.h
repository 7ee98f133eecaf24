// What the probes' headers need of any compiler, on any CPU. Not for programs to include or use.
#ifndef KERNTIDE_DETAIL_PROBE_WORD_H
#define KERNTIDE_DETAIL_PROBE_WORD_H

// The only 64-bit type that needs no header in a program, a Linux module or a Windows driver.
typedef unsigned long long kt_word;

#ifdef __cplusplus
#define KT_NULL_ nullptr
#else
#define KT_NULL_ ((void *)0)
#endif

#if defined(_MSC_VER)
#include <intrin.h>
#define KT_INLINE_ static __forceinline
#define KT_MEMBER_INLINE_ __forceinline
#else
#define KT_INLINE_ static __inline__ __attribute__((__always_inline__, __unused__))
#define KT_MEMBER_INLINE_ __attribute__((__always_inline__))
#endif

#endif
