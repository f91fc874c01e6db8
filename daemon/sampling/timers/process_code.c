#include "daemon/sampling/timers/process_code.h"

#include "daemon/sampling/blocked.h"
#include "daemon/symbols/unwinding/unwind.h"

/* How old the mappings must be for a stack to have them read again. Some programs' stacks are never whole, and a
 * reading holds up the process's mmap() calls. */
enum { LEAF_UNKNOWN_US = 2000, CUT_US = 10000, CUT_AGAIN_US = 500000 };

G_STATIC_ASSERT((int)WIRE_TIMER_REGISTERS == (int)REGISTER_COUNT);

ProcessCode process_code_new(Images *images, uint32_t pid) {
    return (ProcessCode){.images = images, .pid = pid, .space = address_space_new(NULL), .is_stale = true};
}

void process_code_clear(ProcessCode *code) {
    g_clear_pointer(&code->space, address_space_free);
    g_clear_pointer(&code->text, g_free);
}

/* Returns whether the code's mappings have changed. A process that has ended has none, and keeps the old. */
static bool take_text(ProcessCode *code, uint32_t tid, const char *maps) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *line = maps, *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *space = memchr(line, ' ', (size_t)(end - line));
        if (space && space + 3 < end && space[3] == 'x')
            g_string_append_len(text, line, end + 1 - line);
    }
    if (!text->len || g_strcmp0(text->str, code->text) == 0)
        return false;
    process_code_clear(code);
    code->space = address_space_new(NULL);
    code->text = g_strdup(text->str);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    Mapping mapping;
    for (char **line = lines; *line; line++)
        if (mapping_parse(*line, &mapping, (char[5]){0}))
            address_space_map(code->space, code->images, tid, &mapping);
    return true;
}

void process_code_give_maps(ProcessCode *code, const char *text) {
    take_text(code, code->pid, text);
    code->is_given = true;
}

void process_code_end_maps(ProcessCode *code) {
    code->is_given = false;
    code->is_stale = true;
}

/* Returns whether they have changed. */
static bool read_maps(ProcessCode *code, uint32_t tid) {
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/maps", code->pid, tid);
    g_autofree char *of_process = g_strdup_printf("/proc/%u/maps", code->pid);
    g_autofree char *text = NULL;
    code->read_at_us = g_get_monotonic_time();
    code->was_in_vain = !(g_file_get_contents(path, &text, NULL, NULL)
                              ? take_text(code, tid, text)
                              : g_file_get_contents(of_process, &text, NULL, NULL) && take_text(code, code->pid, text));
    return !code->was_in_vain;
}

static bool deserves_reading(const ProcessCode *code, const RawStack *stack) {
    gint64 age_us = g_get_monotonic_time() - code->read_at_us;
    return stack && !stack->is_whole && !code->is_given &&
           age_us >= (!stack->count       ? LEAF_UNKNOWN_US
                      : code->was_in_vain ? CUT_AGAIN_US
                                          : CUT_US);
}

static RawStack *unwind_sample(const ProcessCode *code, const WireRecord *sample) {
    Snapshot snapshot = {.stack = sample->bytes,
                         .stack_size = sample->size,
                         .chain = sample->chain,
                         .chain_length = sample->chain_length};
    memcpy(snapshot.registers, sample->registers, sizeof snapshot.registers);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    bool is_whole = unwind(code->space, &snapshot, places);
    return raw_stack_new(places, is_whole);
}

RawStack *process_code_unwind(ProcessCode *code, uint32_t tid, const WireRecord *sample) {
    if (code->is_stale && !code->is_given) {
        read_maps(code, tid);
        code->is_stale = code->was_in_vain = false;
    }
    g_autoptr(RawStack) stack = unwind_sample(code, sample);
    return deserves_reading(code, stack) && read_maps(code, tid) ? unwind_sample(code, sample)
                                                                 : g_steal_pointer(&stack);
}

RawStack *process_code_unwind_blocked(ProcessCode *code, uint32_t tid) {
    g_autoptr(RawStack) stack = blocked_stack(code->space, tid);
    return deserves_reading(code, stack) && read_maps(code, tid) ? blocked_stack(code->space, tid)
                                                                 : g_steal_pointer(&stack);
}
