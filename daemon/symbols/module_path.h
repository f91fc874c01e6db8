/* A path from /proc or from a perf record has a note from the kernel at its end if the file is gone. */
#pragma once

#include <glib.h>

static inline void module_path_drop_deletion_note(char *path) {
    static const char note[] = " (deleted)";
    if (g_str_has_suffix(path, note))
        *g_strrstr(path, note) = '\0';
}

static inline bool module_path_is_libc(const char *path) {
    return g_str_has_suffix(path, "/libc.so.6") || g_str_has_suffix(path, "/libc.so") || strstr(path, "/ld-musl-");
}
