/* Ends the calls that an exception or a longjmp leaves, at once. The next hook would find them too, but until then the
 * time would be theirs. In the shared library alone; a thread that has run no hook goes straight on.
 *
 * The symbols have their libraries' versions but are no default. So only code that was linked against libstdc++.so or
 * glibc binds to them, and neither the linker, dlsym() nor a weak reference finds a C++ runtime where there is none. */
#include "client/shim/core/next_symbol.h"
#include "client/shim/probes/timed/repair.h"
#include "client/shim/probes/visit.h"
#include "schema/arch/contexts.h"

#include <setjmp.h>

#define BEGIN_CATCH "__cxa_begin_catch"
#define EXPORTED __attribute__((visibility("default")))

typedef void *BeginCatch(void *exception);
typedef void Jump(struct __jmp_buf_tag *buffer, int value);

static BeginCatch *global_begin_catch; /* NULL unless the program started with both the shim and a C++ runtime */
static Jump *glibc_longjmp, *glibc_longjmp_without_mask, *glibc_siglongjmp, *glibc_checked_longjmp;

/* Ahead of time, since the loader's lock may be held for good in a forked child. */
__attribute__((constructor, cold)) static void find_definitions(void) {
    glibc_longjmp = (Jump *)next_symbol("longjmp");
    glibc_longjmp_without_mask = (Jump *)next_symbol("_longjmp");
    glibc_siglongjmp = (Jump *)next_symbol("siglongjmp");
    glibc_checked_longjmp = (Jump *)next_symbol("__longjmp_chk");
    if (symbol_after_shim("__libc_start_main"))
        global_begin_catch = (BeginCatch *)symbol_after_shim(BEGIN_CATCH);
}

static inline bool has_open_calls(void) {
    const Lane *lane = thread_door.lane;
    return lane && lane->region && (lane->top != lane->frames || gate_is_held(thread_door.gate));
}

/* Plugins may each bring a runtime of their own, and a catch must begin in the one that will end it. That is the one
 * whose personality routine the loader has given to the catcher. */
__attribute__((noinline)) static BeginCatch *begin_catch_of(uintptr_t catcher) {
    static THREAD_LOCAL uintptr_t last_personality;
    static THREAD_LOCAL BeginCatch *last_found;
    uintptr_t personality = libc_can_count() ? frame_rule_personality(catcher) : 0;
    if (personality && personality == last_personality)
        return last_found;
    void *found = symbol_beside(personality ? personality : catcher, BEGIN_CATCH);
    last_found = (BeginCatch *)(found ? found : next_symbol(BEGIN_CATCH));
    last_personality = personality;
    return last_found;
}

__attribute__((noinline)) static void end_calls_beneath(Hook catcher) {
    Visit visit;
    if (visit_begin(&visit, &catcher))
        visit_end(visit);
}

__asm__(".symver interposed_begin_catch, " BEGIN_CATCH "@CXXABI_1.3");
EXPORTED BeginCatch interposed_begin_catch;
void *interposed_begin_catch(void *exception) {
    if (has_open_calls())
        end_calls_beneath(HOOK_HERE);
    BeginCatch *next = global_begin_catch;
    return (next ? next : begin_catch_of((uintptr_t)__builtin_return_address(0)))(exception);
}

__attribute__((noinline)) static void end_calls_left_by(const struct __jmp_buf_tag *buffer, Hook jumper) {
    Hook target = {.key.hook = machine_jump_register(buffer, JUMP_RETURN_ADDRESS),
                   .sp = machine_jump_register(buffer, JUMP_STACK_POINTER) - sizeof(uintptr_t),
                   .frame_pointer = machine_jump_register(buffer, JUMP_FRAME_POINTER)};
    if (gate_is_held(thread_door.gate))
        threads_note_jump(&jumper, &target);
    Visit visit;
    Lane *lane = visit_begin(&visit, &jumper);
    if (!lane)
        return;
    repair_for_jump(lane, &target);
    visit_end(visit);
}

#define INTERPOSE_JUMP(name, symbol)                                  \
    __asm__(".symver interposed_" #name ", " symbol);                 \
    EXPORTED Jump interposed_##name;                                  \
    void interposed_##name(struct __jmp_buf_tag *buffer, int value) { \
        if (has_open_calls())                                         \
            end_calls_left_by(buffer, HOOK_HERE);                     \
        if (unlikely(!glibc_##name))                                  \
            find_definitions();                                       \
        glibc_##name(buffer, value);                                  \
    }

INTERPOSE_JUMP(longjmp, "longjmp@GLIBC_2.2.5")
INTERPOSE_JUMP(longjmp_without_mask, "_longjmp@GLIBC_2.2.5")
INTERPOSE_JUMP(siglongjmp, "siglongjmp@GLIBC_2.2.5")
INTERPOSE_JUMP(checked_longjmp, "__longjmp_chk@GLIBC_2.11")
