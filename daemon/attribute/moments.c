#include "daemon/attribute/moments.h"

/* The waits that the shim sees as a lock's. */
static bool is_lock(const Frame *frame) {
    static const char *const marks[] = {"pthread_mutex_", "pthread_rwlock_", "pthread_cond_", "lll_lock_wait"};
    for (size_t i = 0; frame->is_libc && i < G_N_ELEMENTS(marks); i++)
        if (strstr(frame->function->name, marks[i]))
            return true;
    return false;
}

static bool is_kernel(const Frame *frame) { return g_str_equal(frame->function->module->name, "[kernel]"); }

Moment moment_from_batch(Frames *frames, const BatchMoment *from) {
    Moment moment = {(int64_t)from->start_ns, (int64_t)from->end_ns, from->ns, from->state, from->count, NULL};
    BatchEntry entry = {.thread.pid = from->pid,
                        .stack = from->stack,
                        .next_stack = from->next_stack,
                        .is_withheld = from->is_withheld};
    FrameList list =
        from->is_withheld || batch_entry_has_own_stack(&entry) ? frames_of(frames, &entry) : (FrameList){0};
    g_autofree RunFunction **functions = g_new(RunFunction *, list.count + 1);
    guint count = 0;
    /* Hooks are part of their function's self time, and the kernel's way into a wait is always the same. */
    for (const Frame *frame = list.frames; count < list.count && !frame->is_hook; frame++) {
        if (moment.state == WIRE_SLEEPING && is_lock(frame))
            moment.state = WIRE_LOCKED_OUT;
        if (moment.state == WIRE_LOCKED_OUT || (moment.state != WIRE_RUNNING && is_kernel(frame)))
            break;
        functions[count++] = frame->function;
    }
    bool shows_program = !list.count || !is_kernel(list.frames);
    moment.chain = chain_new(functions, count, list.is_whole && shows_program && !from->is_withheld);
    return moment;
}
