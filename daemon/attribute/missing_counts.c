#include "daemon/attribute/missing_counts.h"

#include "schema/model/gaps.h"

struct MissingCounts {
    GHashTable *counted, *seen_in_hooks; /* pids */
    bool has_seen_hooked_module;
};

MissingCounts *missing_counts_new(void) {
    MissingCounts *missing = g_new(MissingCounts, 1);
    *missing = (MissingCounts){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), false};
    return missing;
}

void missing_counts_free(MissingCounts *missing) {
    g_hash_table_unref(missing->counted);
    g_hash_table_unref(missing->seen_in_hooks);
    g_free(missing);
}

void missing_counts_note_region(MissingCounts *missing, uint32_t pid) {
    g_hash_table_add(missing->counted, GUINT_TO_POINTER(pid));
    g_hash_table_remove(missing->seen_in_hooks, GUINT_TO_POINTER(pid));
}

static bool is_entry_hook(const Frame *frame) {
    return g_str_has_prefix(frame->function->name, "__cyg_profile_func_") ||
           (frame->is_hook && g_str_has_prefix(frame->function->name, "profshim_enter"));
}

void missing_counts_note_sample(MissingCounts *missing, uint32_t pid, FrameList list) {
    if (g_hash_table_contains(missing->counted, GUINT_TO_POINTER(pid)))
        return;
    for (size_t i = 0; i < list.count; i++) {
        missing->has_seen_hooked_module |= list.frames[i].may_have_hooks && !list.frames[i].is_hook;
        if (is_entry_hook(&list.frames[i]))
            g_hash_table_add(missing->seen_in_hooks, GUINT_TO_POINTER(pid));
    }
}

/* A module proves less than a hook: a forked child may be in its parent's functions and never call one. */
void missing_counts_conclude(const MissingCounts *missing, Run *run) {
    bool is_missing = g_hash_table_size(missing->seen_in_hooks) ||
                      (missing->has_seen_hooked_module && !g_hash_table_size(missing->counted));
    if (!is_missing || run->is_incomplete) /* a shim that could give a cause has given a better one */
        return;
    gaps_note(run, "calls",
              "a program with hooks ran but sent no counts; either it lacked the shim, which linking with 'profctl "
              "flags' mends, or a sandbox or an emptied environment left it no way to profd",
              0, GAP_UNTIL_UNKNOWN);
    run->is_incomplete = true;
}
