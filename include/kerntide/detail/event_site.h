// What KT_EVENT expands to. Not for programs to include or use, but compiled into them, so the
// struct and the three functions never change.
#ifndef KERNTIDE_DETAIL_EVENT_SITE_H
#define KERNTIDE_DETAIL_EVENT_SITE_H

#include <stdint.h>
#include <string.h>

#include <kerntide/detail/api.h>
#include <kerntide/detail/each.h>

// One use of KT_EVENT.
struct kt_site {
    // Points to a byte that is 0 while no session wants the event. The byte is non-zero until the
    // site is registered, so an event that fires before the program's constructors registers
    // itself.
    const char *sessions;
    uint16_t id; // 0 until it is registered.
    uint8_t field_count, level, opcode;
    uint64_t variable; // A bit for each field that is a pointer and a size.
    uint64_t keywords;
    const char *provider, *name;
    const char *fields; // NUL-terminated strings, ending with an empty one.
};

// Returns whether a session wants the event.
KT_API int kt_site_register(struct kt_site *site);
KT_API void kt_sites_register(struct kt_site *const *first, struct kt_site *const *end);
KT_API void kt_site_write(const struct kt_site *site, const uint64_t *values);

#define KT_NAME_(name, ...) name "\0"
#define KT_VALUE_(name, ...) __VA_ARGS__,

#define KT_ACTIVITY_(provider, name, level, keywords, opcode, ...)                                 \
    KT_SITE_(provider, name, level, keywords, opcode,                                              \
             "00activity\0" KT_EACH_(KT_NAME_, __VA_ARGS__), kt_u64_(KT_FIRST_(__VA_ARGS__, 0)),   \
             KT_EACH_(KT_VALUE_, __VA_ARGS__) 0)

// The values are evaluated within the call, so that a C++ temporary outlives the copying.
#define KT_SITE_(provider, name, level, keywords, opcode, fields, ...)                             \
    do {                                                                                           \
        KT_ASSERT_((level) >= 1 && (level) <= 5, "the level must be one of KT_LEVEL_*");           \
        KT_DEFINE_SITE_({"\1", 0, 0, level, opcode, 0, keywords, kt_provider_##provider##_,        \
                         "" name, "" fields})                                                      \
        if (__builtin_expect(KT_LOAD_(KT_LOAD_(&KT_THIS_SITE_->sessions)) != 0, 0) &&              \
            (KT_LOAD_(&KT_THIS_SITE_->id) || kt_site_register(KT_THIS_SITE_)))                     \
            kt_site_write(KT_THIS_SITE_, KT_ARRAY_(__VA_ARGS__));                                  \
    } while (0)

#define KT_LOAD_(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)

// Sites are registered as their program or library is loaded, so that their schemas can be listed
// before they run. C gathers them in a section. C++ cannot, as a static of an inline function is
// in a section of its own, and has a template do it.
#ifdef __cplusplus

#include <initializer_list>

extern "C++" {
template <typename Site> struct kt_registrar_ {
    static const int registered;
};
template <typename Site> const int kt_registrar_<Site>::registered = kt_site_register(Site::get());
}

#define KT_PROVIDER_(provider, name)                                                               \
    __attribute__((unused)) static const char kt_provider_##provider##_[] = name
#define KT_DEFINE_SITE_(...)                                                                       \
    struct kt_site_ {                                                                              \
        static kt_site *get()                                                                      \
        {                                                                                          \
            static kt_site kt_instance_ = __VA_ARGS__;                                             \
            return &kt_instance_;                                                                  \
        }                                                                                          \
    };                                                                                             \
    static_cast<void>(&kt_registrar_<kt_site_>::registered);
#define KT_THIS_SITE_ kt_site_::get()
#define KT_ARRAY_(...) std::initializer_list<uint64_t>{__VA_ARGS__}.begin()

#else

extern struct kt_site *const kt_first_site_[] __asm__("__start_kerntide_sites")
    __attribute__((weak, visibility("hidden")));
extern struct kt_site *const kt_sites_end_[] __asm__("__stop_kerntide_sites")
    __attribute__((weak, visibility("hidden")));

#define KT_PROVIDER_(provider, name)                                                               \
    __attribute__((constructor)) static void kt_register_##provider##_(void)                       \
    {                                                                                              \
        kt_sites_register(kt_first_site_, kt_sites_end_);                                          \
    }                                                                                              \
    __attribute__((unused)) static const char kt_provider_##provider##_[] = name
#define KT_DEFINE_SITE_(...)                                                                       \
    static struct kt_site kt_site_ = __VA_ARGS__;                                                  \
    static struct kt_site *const kt_listed_ KT_KEEP_ __attribute__((section("kerntide_sites"))) =  \
        &kt_site_;
#define KT_THIS_SITE_ (&kt_site_)
#define KT_ARRAY_(...) ((const uint64_t[]){__VA_ARGS__})

#endif

// Each value passes through a function, so that the compiler checks its type.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type.
#define KT_DEFINE_ARRAY_(name, type)                                                               \
    static inline uint64_t kt_##name##_array_(const type *items)                                   \
    {                                                                                              \
        return KT_ADDRESS_(items);                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define KT_DEFINE_INTEGER_(name, type)                                                             \
    KT_DEFINE_ARRAY_(name, type)                                                                   \
    static inline uint64_t kt_##name##_(type value)                                                \
    {                                                                                              \
        return KT_CAST_(uint64_t, value);                                                          \
    }
#define KT_DEFINE_REAL_(name, type)                                                                \
    KT_DEFINE_ARRAY_(name, type)                                                                   \
    static inline uint64_t kt_##name##_(type value)                                                \
    {                                                                                              \
        uint64_t bits = 0;                                                                         \
        memcpy(&bits, &value, sizeof(value));                                                      \
        return bits;                                                                               \
    }

KT_DEFINE_INTEGER_(u8, uint8_t)
KT_DEFINE_INTEGER_(u16, uint16_t)
KT_DEFINE_INTEGER_(u32, uint32_t)
KT_DEFINE_INTEGER_(u64, uint64_t)
KT_DEFINE_INTEGER_(i8, int8_t)
KT_DEFINE_INTEGER_(i16, int16_t)
KT_DEFINE_INTEGER_(i32, int32_t)
KT_DEFINE_INTEGER_(i64, int64_t)
KT_DEFINE_REAL_(f32, float)
KT_DEFINE_REAL_(f64, double)

static inline uint64_t kt_pointer_(const volatile void *pointer)
{
    return KT_ADDRESS_(pointer);
}

static inline uint64_t kt_text_(const char *text)
{
    return KT_ADDRESS_(text);
}

// A count that would overflow stays too large, instead of wrapping to a small one.
static inline uint64_t kt_size_(uint64_t count, uint64_t element_size)
{
    return (count < UINT32_MAX ? count : UINT32_MAX) * element_size;
}

#endif
