// Macros that let one header serve C and C++. Not for programs to include or use.
#ifndef KERNTIDE_DETAIL_API_H
#define KERNTIDE_DETAIL_API_H

// Binds calls at load time if the compiler can, so that they skip the PLT and the first call is not
// slower.
#if __has_attribute(noplt)
#define KT_LINKAGE_ __attribute__((visibility("default"), noplt))
#else
#define KT_LINKAGE_ __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
#define KT_API extern "C" KT_LINKAGE_
#define KT_EXTERN_ extern "C"
#define KT_CAST_(type, value) static_cast<type>(value)
#define KT_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#define KT_ASSERT_ static_assert
#else
#define KT_API KT_LINKAGE_
#define KT_EXTERN_ extern
#define KT_CAST_(type, value) ((type)(value))
#define KT_ADDRESS_(pointer) ((uintptr_t)(pointer))
#define KT_ASSERT_ _Static_assert
#endif

// Declares a thread-local variable in static TLS, which a signal handler can use safely.
#define KT_API_THREAD(type, name)                                                                  \
    KT_EXTERN_ __thread type name __attribute__((visibility("default"), tls_model("initial-"       \
                                                                                  "exec")))

// Keeps a variable that only its section's bounds refer to.
#if __has_attribute(retain)
#define KT_KEEP_ __attribute__((used, retain))
#else
#define KT_KEEP_ __attribute__((used))
#endif

#endif
