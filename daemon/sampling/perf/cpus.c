#include "daemon/sampling/perf/cpus.h"

#include <unistd.h>

GArray *cpus_parse(const char *list) {
    GArray *cpus = g_array_new(FALSE, FALSE, sizeof(int));
    for (char *end; g_ascii_isdigit(*list); list = end + (*end == ',')) {
        int first = (int)g_ascii_strtoll(list, &end, 10);
        int last = *end == '-' ? (int)g_ascii_strtoll(end + 1, &end, 10) : first;
        for (int cpu = first; cpu <= last; cpu++)
            g_array_append_val(cpus, cpu);
    }
    return cpus;
}

GArray *cpus_online(void) {
    g_autofree char *list = NULL;
    if (!g_file_get_contents("/sys/devices/system/cpu/online", &list, NULL, NULL))
        list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    return cpus_parse(list);
}
