#include "schema/common/prefix.h"

#include <glib.h>

char *installed_path(const char *relative) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(self ? self : "/usr/bin/profctl", "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}
