// What PERF_ENTRY and PERF_EXIT expand to. Not for programs to include or use, but compiled into
// them, so the structs and the functions never change.
//
// The runtime is libkerntide in a Linux program, and a file from kernel/ elsewhere.
#ifndef KERNTIDE_DETAIL_PROBE_SITE_H
#define KERNTIDE_DETAIL_PROBE_SITE_H

#include <kerntide/detail/probe_clock.h>

#define KT_FENCED 0
#define KT_FAST 1
#define KT_PROBE_MODES 2

#ifdef KT_PROBES_FAST
#define KT_PROBE_MODE_ KT_FAST
#else
#define KT_PROBE_MODE_ KT_FENCED
#endif

// One use of PERF_ENTRY.
struct kt_probe {
    const char *name, *description;
    unsigned mode;
    // The runtime owns the remaining fields, which start at zero.
    unsigned id;
    kt_word place;
    const void *link;
};

#if defined(__KERNEL__)
#include <kerntide/detail/probe_linux.h>
#elif defined(_WIN32)
#include <kerntide/detail/probe_windows.h>
#else
#include <kerntide/detail/probe_program.h>
#endif
// Each platform header above defines KT_PROBE_API_, kt_probe_mark_(), and
// KT_DEFINE_PROBE_(variable, values...), which is a run of declarations, and KT_PROBE_(variable),
// its address. A header that defines KT_OWN_PASSES_ has its own version of the block below, and no
// kt_probe_mark_.

KT_PROBE_API_ void kt_probe_count(struct kt_probe *probe, kt_word ticks, kt_word mark);
KT_PROBE_API_ void kt_probes_init(void);
KT_PROBE_API_ void kt_probes_free(void);
KT_PROBE_API_ void kt_probes_dump(void);
KT_PROBE_API_ void kt_probes_reset(void);

#ifndef KT_OWN_PASSES_

// One run through a region.
struct kt_pass {
    struct kt_probe *probe; // NULL after the exit.
    kt_word mark;           // Lets the runtime compute the cost of nested probes.
    kt_word start;
};

KT_INLINE_ struct kt_pass kt_pass_enter_(struct kt_probe *probe, int mode)
{
    struct kt_pass pass;
    pass.probe = probe;
    pass.mark = kt_probe_mark_();
    pass.start = kt_read_counter_(mode == KT_FENCED, mode == KT_FENCED);
    return pass;
}

// Returns the ticks between the two readings. A second exit is ignored.
KT_INLINE_ kt_word kt_pass_exit_(struct kt_pass *pass, int mode)
{
    kt_word ticks = kt_read_counter_(mode == KT_FENCED, 0) - pass->start;
    if (pass->probe)
        kt_probe_count(pass->probe, ticks, pass->mark);
    pass->probe = KT_NULL_;
    return ticks;
}

#ifndef KT_EXIT_
#define KT_EXIT_(pass) ((void)kt_pass_exit_(&(pass), KT_PROBE_MODE_))
#endif

#endif

// The name of `pass` is "kt_pass_" followed by the probe's name.
#define KT_DECLARE_(pass, description)                                                             \
    KT_DEFINE_PROBE_(pass##_probe_, {&#pass[8], "" description, KT_PROBE_MODE_, 0, 0, KT_NULL_})
#define KT_ENTER_(pass) kt_pass_enter_(KT_PROBE_(pass##_probe_), KT_PROBE_MODE_)

#define KT_ENTRY_(pass, description, ...)                                                          \
    KT_DECLARE_(pass, description) struct kt_pass pass = KT_ENTER_(pass)

#if defined(__cplusplus)

extern "C++" {
template <int Mode> struct kt_scope_ : kt_pass {
    KT_MEMBER_INLINE_ explicit kt_scope_(kt_probe *site) : kt_pass(kt_pass_enter_(site, Mode))
    {
    }
    kt_scope_(const kt_scope_ &) = delete;
    kt_scope_ &operator=(const kt_scope_ &) = delete;
    KT_MEMBER_INLINE_ ~kt_scope_()
    {
        kt_pass_exit_(this, Mode);
    }
};
}
#define KT_SCOPE_(pass, description, ...)                                                          \
    KT_DECLARE_(pass, description) kt_scope_<KT_PROBE_MODE_> pass(KT_PROBE_(pass##_probe_))

#elif defined(__GNUC__) || defined(__clang__)

#ifndef KT_SCOPE_GUARD_
#define KT_SCOPE_GUARD_(pass)
#endif

KT_INLINE_ void kt_scope_exit_(struct kt_pass *pass)
{
    kt_pass_exit_(pass, KT_PROBE_MODE_);
}
#define KT_SCOPE_(pass, description, ...)                                                          \
    KT_DECLARE_(pass, description)                                                                 \
    KT_SCOPE_GUARD_(pass)                                                                          \
    struct kt_pass pass __attribute__((__cleanup__(kt_scope_exit_), __unused__)) = KT_ENTER_(pass)

#else

#define KT_SCOPE_(...) PERF_SCOPE_needs_GNU_C_or_C_plus_plus

#endif

#endif
