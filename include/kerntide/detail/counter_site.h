// What KT_COUNTER and kt_counter_add expand to. Not for programs to include or use, but compiled
// into them, so the structs and the functions never change.
#ifndef KERNTIDE_DETAIL_COUNTER_SITE_H
#define KERNTIDE_DETAIL_COUNTER_SITE_H

#include <stdint.h>

#include <kerntide/detail/api.h>

struct kt_counter {
    uint32_t number; // 0 until it is registered.
    uint32_t type;
    const char *object, *name, *description;
};

// Each thread adds to words of its own, and a reader sums them.
struct kt_counter_thread {
    uint64_t (*words)[2]; // By number: the value, and the base.
    // `words` belongs to this thread and process only while *epoch_now equals `epoch`.
    const uint32_t *epoch_now;
    uint32_t epoch;
};

KT_API_THREAD(struct kt_counter_thread, kt_counter_thread);

KT_API void kt_counter_register(struct kt_counter *counter);
KT_API void kt_counter_add_slowly(struct kt_counter *counter, unsigned word, int64_t amount);

static inline void kt_counter_add_to_(struct kt_counter *counter, unsigned word, int64_t amount)
{
    const struct kt_counter_thread *thread = &kt_counter_thread;
    uint32_t number = __atomic_load_n(&counter->number, __ATOMIC_RELAXED);
    if (__builtin_expect(number == 0, 0) ||
        __builtin_expect(__atomic_load_n(thread->epoch_now, __ATOMIC_RELAXED) != thread->epoch,
                         0)) {
        kt_counter_add_slowly(counter, word, amount);
        return;
    }
    // A signal cannot interrupt a single instruction, so the add needs no lock prefix.
#ifdef __x86_64__
    __asm__ __volatile__("add{q %1, %0| %0, %1}"
                         : "+m"(thread->words[number][word])
                         : "r"(amount)
                         : "cc");
#else
    __atomic_fetch_add(&thread->words[number][word], KT_CAST_(uint64_t, amount), __ATOMIC_RELAXED);
#endif
}

#define KT_COUNTER_(variable, object, name, type, description, ...)                                \
    static struct kt_counter variable = {0, type, "" object, "" name, "" description};             \
    __attribute__((constructor)) static void kt_register_counter_##variable##_(void)               \
    {                                                                                              \
        kt_counter_register(&(variable));                                                          \
    }                                                                                              \
    KT_ASSERT_(((type) & ~KT_COUNTER_BYTES) <= KT_COUNTER_ELAPSED && (type) >= 0 &&                \
                   sizeof(object) > 1 && sizeof(name) > 1,                                         \
               "a counter needs an object, a name, and a type from KT_COUNTER_*")

#endif
