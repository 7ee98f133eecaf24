// The part of a probe that is particular to Linux programs. Not for programs to include or use.
#ifndef KERNTIDE_DETAIL_PROBE_PROGRAM_H
#define KERNTIDE_DETAIL_PROBE_PROGRAM_H

#include <kerntide/detail/api.h>

#define KT_PROBE_API_ KT_API

KT_API void kt_probe_register(struct kt_probe *probe);
KT_API void kt_probes_register(struct kt_probe *const *first, struct kt_probe *const *end);

// What this thread's probes have cost so far.
KT_API_THREAD(kt_word, kt_probe_overhead);

KT_INLINE_ kt_word kt_probe_mark_(void)
{
    return __atomic_load_n(&kt_probe_overhead, __ATOMIC_RELAXED);
}

// Probes are registered as they are loaded, in the ways that events are: see event_site.h.
#ifdef __cplusplus

extern "C++" {
template <typename Site> struct kt_probe_registrar_ {
    static const int registered;
};
template <typename Site>
const int kt_probe_registrar_<Site>::registered = (kt_probe_register(Site::get()), 0);
}

#define KT_DEFINE_PROBE_(variable, ...)                                                            \
    struct variable {                                                                              \
        KT_MEMBER_INLINE_ static kt_probe *get()                                                   \
        {                                                                                          \
            static kt_probe kt_instance_ = __VA_ARGS__;                                            \
            return &kt_instance_;                                                                  \
        }                                                                                          \
    };                                                                                             \
    static_cast<void>(&kt_probe_registrar_<variable>::registered);
#define KT_PROBE_(variable) variable::get()

#else

extern struct kt_probe *const kt_first_probe_[] __asm__("__start_kerntide_probes")
    __attribute__((weak, visibility("hidden")));
extern struct kt_probe *const kt_probes_end_[] __asm__("__stop_kerntide_probes")
    __attribute__((weak, visibility("hidden")));

#ifndef KT_PROBE_RUNTIME_
__attribute__((constructor)) static void kt_register_probes_(void)
{
    kt_probes_register(kt_first_probe_, kt_probes_end_);
}
#endif

#define KT_DEFINE_PROBE_(variable, ...)                                                            \
    static struct kt_probe variable = __VA_ARGS__;                                                 \
    static struct kt_probe *const variable##listed_ KT_KEEP_                                       \
        __attribute__((section("kerntide_probes"))) = &(variable);                                 \
    KT_ENTRY_GUARD_(variable)
#define KT_PROBE_(variable) (&(variable))

// A goto that passes an entry, to a label before its exit, is an exit with no entry. C++ forbids
// the jump. C forbids it only past the declaration of a variably modified type.
KT_INLINE_ int kt_opaque_(void)
{
    int value;
    __asm__ __volatile__("" : "=r"(value));
    return value;
}

// clang-format off
#define KT_FORBID_JUMPS_(name)                                                                     \
    _Pragma("GCC diagnostic push")                                                                 \
    _Pragma("GCC diagnostic ignored \"-Wvla\"")                                                    \
    typedef char (*name##must_not_be_skipped)[1 + !kt_opaque_()] __attribute__((unused));          \
    _Pragma("GCC diagnostic pop")
// clang-format on

#ifdef __clang__

#define KT_ENTRY_GUARD_(variable) KT_FORBID_JUMPS_(variable)

#else

// GCC can be more exact, and allow a jump that skips the exit too: it detects a scalar variable
// that may be uninitialised.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmaybe-uninitialized"
#pragma GCC diagnostic error "-Wuninitialized"
KT_INLINE_ void kt_a_goto_must_not_skip_PERF_ENTRY_(int entered)
{
    __asm__ __volatile__("" : : "g"(entered));
}
#pragma GCC diagnostic pop

#define KT_ENTRY_GUARD_(variable) int variable##entered_ __attribute__((unused)) = kt_opaque_();
#define KT_SCOPE_GUARD_(pass) KT_FORBID_JUMPS_(pass##_)
// Without optimisation GCC detects nothing, but such an exit finds no pass of its own, and is
// ignored.
#define KT_EXIT_(pass)                                                                             \
    ((pass).probe == &pass##_probe_ ? (void)kt_pass_exit_(&(pass), KT_PROBE_MODE_) : (void)0,      \
     kt_a_goto_must_not_skip_PERF_ENTRY_(pass##_probe_entered_))

#endif

#endif

#endif
