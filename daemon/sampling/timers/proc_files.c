#include "daemon/sampling/timers/proc_files.h"

#include "schema/arch/ticks.h"
#include "schema/wire/process_stat.h"

#include <fcntl.h>
#include <unistd.h>

enum { FLAGS_FIELD = 9, USER_TICKS_FIELD = 14, SYSTEM_TICKS_FIELD, START_FIELD = 22, FORKED_WITHOUT_EXEC = 0x40 };
enum { STATUS_SIZE = 16384 };

static bool read_file(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size) {
    char path[64];
    g_snprintf(path, sizeof path, "/proc/%u/task/%u/%s", pid, tid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

static int64_t stat_field(const char *text, int field) {
    const char *at = strrchr(text, ')');
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? g_ascii_strtoll(at, NULL, 10) : 0;
}

bool proc_read_times(uint32_t pid, uint32_t tid, Reading *reading) {
    char text[1024], *rest;
    if (read_file(pid, tid, "schedstat", text, sizeof text)) {
        reading->running_ns = g_ascii_strtoll(text, &rest, 10);
        reading->queued_ns = g_ascii_strtoll(rest, NULL, 10);
    } else if (read_file(pid, tid, "stat", text, sizeof text)) { /* a kernel may be built without the other */
        reading->running_ns = (stat_field(text, USER_TICKS_FIELD) + stat_field(text, SYSTEM_TICKS_FIELD)) *
                              (1000000000 / sysconf(_SC_CLK_TCK));
    } else {
        return false;
    }
    reading->at_ns = (int64_t)wire_clock_ns(CLOCK_MONOTONIC);
    return true;
}

static const char *value_after(const char *text, const char *label) {
    const char *at = strstr(text, label);
    return at ? at + strlen(label) : "";
}

static int64_t last_number_after(const char *text, const char *label) {
    int64_t number = 0;
    for (char *at = (char *)value_after(text, label); *at == '\t' && g_ascii_isdigit(at[1]);)
        number = g_ascii_strtoll(at, &at, 10);
    return number;
}

static void copy_name(const char *status, char name[WIRE_THREAD_NAME_SIZE]) {
    const char *value = value_after(status, "Name:\t");
    g_strlcpy(name, value, MIN(strcspn(value, "\n") + 1, WIRE_THREAD_NAME_SIZE));
}

bool proc_read_status(uint32_t pid, uint32_t tid, Reading *reading, ThreadStatus *status) {
    char text[STATUS_SIZE];
    if (!read_file(pid, tid, "status", text, sizeof text))
        return false;
    char state = *value_after(text, "\nState:\t");
    *status = (ThreadStatus){.own_tid = (uint32_t)last_number_after(text, "\nNSpid:"),
                             .thread_count = (uint32_t)last_number_after(text, "\nThreads:"),
                             .is_zombie = state == 'Z' || state == 'X'};
    copy_name(text, status->name);
    reading->is_blocked = state != 'R' && !status->is_zombie;
    reading->sleeps = last_number_after(text, "\nvoluntary_ctxt_switches:");
    reading->preemptions = last_number_after(text, "\nnonvoluntary_ctxt_switches:");
    return true;
}

bool proc_read_memory(uint32_t pid, uint32_t tid, int64_t *rss_bytes, int64_t *peak_bytes,
                      char name[WIRE_THREAD_NAME_SIZE]) {
    char text[STATUS_SIZE];
    if (!read_file(pid, tid, "status", text, sizeof text))
        return false;
    *rss_bytes = (int64_t)wire_parse_status_bytes(text, WIRE_RSS_LABEL);
    *peak_bytes = (int64_t)wire_parse_status_bytes(text, WIRE_PEAK_RSS_LABEL);
    copy_name(text, name);
    return *peak_bytes;
}

int64_t proc_birth_ns(uint32_t pid, uint32_t tid) {
    char text[1024];
    int64_t age_ns = 0;
    if (read_file(pid, tid, "stat", text, sizeof text))
        age_ns = (int64_t)wire_clock_ns(CLOCK_BOOTTIME) -
                 (stat_field(text, START_FIELD) + 1) * (1000000000 / sysconf(_SC_CLK_TCK));
    return (int64_t)wire_clock_ns(CLOCK_MONOTONIC) - age_ns;
}

bool proc_has_yet_to_exec(uint32_t pid) {
    char text[1024];
    return read_file(pid, pid, "stat", text, sizeof text) && (stat_field(text, FLAGS_FIELD) & FORKED_WITHOUT_EXEC);
}

GArray *proc_list_children(uint32_t pid, uint32_t tid) {
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/children", pid, tid);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    uint32_t child;
    for (char *at = text; at && (child = (uint32_t)g_ascii_strtoull(at, &at, 10));)
        g_array_append_val(pids, child);
    return pids;
}
