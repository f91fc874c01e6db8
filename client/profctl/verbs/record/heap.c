#include "client/profctl/verbs/record/heap.h"

#include "schema/store/heap.h"
#include "schema/wire/heap.h"

bool heap_choose(const char *option, bool is_attaching, GError **error) {
    if (is_attaching) {
        g_unsetenv(WIRE_HEAP_VARIABLE);
        return !option ||
               fail_usage(error, "--heap goes with a command, since it must see the allocations from the start; "
                                 "start the program with 'profctl record --heap', or link it and set PROFD_HEAP=1");
    }
    const char *setting = option ?: g_getenv(WIRE_HEAP_VARIABLE);
    if ((option || wire_heap_is_wanted(setting)) && !wire_parse_heap(setting, &(uint64_t){0}))
        return fail_usage(error,
                          "%s cannot be '%s'; give all, or the bytes between samples, from 16 to 1024M, such as 4k",
                          option ? "--heap" : WIRE_HEAP_VARIABLE, setting);
    if (option)
        g_setenv(WIRE_HEAP_VARIABLE, option, TRUE);
    return true;
}

void heap_note_if_missing(Database *reader, const char *database_path, int64_t run) {
    if (!wire_heap_is_wanted(g_getenv(WIRE_HEAP_VARIABLE)) || !heap_is_unaccounted_for(reader, run))
        return;
    g_autoptr(Database) writer = database_open_for_writing(database_path, NULL);
    if (writer)
        heap_store_gap(
            writer, run,
            "no process could record them; that needs glibc 2.35, and the shim, which a static, setuid, 32-bit or "
            "musl program does not load. Link a static one with 'profctl flags --link'");
}
