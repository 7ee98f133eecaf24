// Application events, for C11 and C++17. Link with `pkg-config --libs kerntide`.
//
//     KT_PROVIDER(storage, "Acme.Storage");
//     ...
//     KT_EVENT(storage, "ReadDone", KT_LEVEL_INFO, 0x1,
//              KT_U32("status", status), KT_STRING("path", path));
//
// While no session wants an event, it costs one compare and branch, and its values are not
// evaluated. Writing one never blocks, takes no lock, keeps errno, and is safe in a signal handler.
// Names must be string literals, and levels and keywords constants. docs/events.md has the rest.
#ifndef KERNTIDE_EVENT_H
#define KERNTIDE_EVENT_H

#include <kerntide/detail/event_site.h>

// A session that asks for a level gets the lower ones too.
#define KT_LEVEL_CRITICAL 1
#define KT_LEVEL_ERROR 2
#define KT_LEVEL_WARNING 3
#define KT_LEVEL_INFO 4
#define KT_LEVEL_VERBOSE 5

// Declares a provider. Put it at file scope, in each file that writes the provider's events, or in
// a header that they share.
#define KT_PROVIDER(provider, name) KT_PROVIDER_(provider, name)

// KT_EVENT(provider, name, level, keywords, fields...), with up to 32 fields.
#define KT_EVENT(provider, name, level, ...)                                                       \
    KT_SITE_(provider, name, level, KT_FIRST_(__VA_ARGS__, 0), 0, KT_EACH_(KT_NAME_, __VA_ARGS__), \
             KT_EACH_(KT_VALUE_, __VA_ARGS__) 0)

// KT_START(provider, name, level, keywords, activity, fields...), and the same for KT_STOP. Readers
// pair the two by process, provider, name and activity, which is any 64-bit number. The start and
// the stop may be on different threads.
#define KT_START(provider, name, level, keywords, ...)                                             \
    KT_ACTIVITY_(provider, name, level, keywords, 1, __VA_ARGS__)
#define KT_STOP(provider, name, level, keywords, ...)                                              \
    KT_ACTIVITY_(provider, name, level, keywords, 2, __VA_ARGS__)

// Returns a non-zero activity id that this process has not used.
KT_API uint64_t kt_activity_new(void);

#define KT_U8(name, value) ("00" name, kt_u8_(value))
#define KT_U16(name, value) ("00" name, kt_u16_(value))
#define KT_U32(name, value) ("00" name, kt_u32_(value))
#define KT_U64(name, value) ("00" name, kt_u64_(value))
#define KT_I8(name, value) ("10" name, kt_i8_(value))
#define KT_I16(name, value) ("10" name, kt_i16_(value))
#define KT_I32(name, value) ("10" name, kt_i32_(value))
#define KT_I64(name, value) ("10" name, kt_i64_(value))
#define KT_HEX(name, value) ("20" name, kt_u64_(value))
#define KT_POINTER(name, value) ("20" name, kt_pointer_(value))
#define KT_BOOL(name, value) ("30" name, kt_u8_((value) ? 1 : 0))
#define KT_F32(name, value) ("40" name, kt_f32_(value))
#define KT_F64(name, value) ("50" name, kt_f64_(value))

// Strings, bytes and arrays are copied. NULL is written as empty. An event of over 64 KiB is
// counted, and not kept.
#define KT_STRING(name, text) ("60" name, kt_text_(text), UINT64_MAX)
#define KT_STRING_N(name, text, size) ("60" name, kt_text_(text), kt_size_(size, 1))
#define KT_BYTES(name, data, size) ("70" name, kt_pointer_(data), kt_size_(size, 1))

#define KT_U8_ARRAY(name, items, count) ("01" name, kt_u8_array_(items), kt_size_(count, 1))
#define KT_U16_ARRAY(name, items, count) ("02" name, kt_u16_array_(items), kt_size_(count, 2))
#define KT_U32_ARRAY(name, items, count) ("04" name, kt_u32_array_(items), kt_size_(count, 4))
#define KT_U64_ARRAY(name, items, count) ("08" name, kt_u64_array_(items), kt_size_(count, 8))
#define KT_I8_ARRAY(name, items, count) ("11" name, kt_i8_array_(items), kt_size_(count, 1))
#define KT_I16_ARRAY(name, items, count) ("12" name, kt_i16_array_(items), kt_size_(count, 2))
#define KT_I32_ARRAY(name, items, count) ("14" name, kt_i32_array_(items), kt_size_(count, 4))
#define KT_I64_ARRAY(name, items, count) ("18" name, kt_i64_array_(items), kt_size_(count, 8))
#define KT_F32_ARRAY(name, items, count) ("44" name, kt_f32_array_(items), kt_size_(count, 4))
#define KT_F64_ARRAY(name, items, count) ("58" name, kt_f64_array_(items), kt_size_(count, 8))

#endif
