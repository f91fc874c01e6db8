#include "daemon/watches/matching.h"

#include "schema/wire/process_stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { TEXT_SIZE = 4096, KERNEL_THREAD = 0x200000, FLAGS_FIELD = 9, THREADS_FIELD = 20 };

/* Up to its first NUL. */
static char *read_text(uint32_t pid, const char *name) {
    char path[64], text[TEXT_SIZE];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
    if (fd >= 0)
        close(fd);
    text[MAX(size, 0)] = '\0';
    return g_strdup(text);
}

static uint64_t stat_field(const char *name_end, int field) {
    const char *at = name_end;
    for (int i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? g_ascii_strtoull(at, NULL, 10) : 0;
}

bool candidate_read(Candidate *candidate, uint32_t pid) {
    *candidate = (Candidate){.pid = pid};
    g_autofree char *text = read_text(pid, "stat");
    WireProcessStat stat;
    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !wire_parse_process_stat(text, &stat))
        return false;
    candidate->parent = (uint32_t)stat.parent;
    candidate->start_time = stat.start_time;
    g_strlcpy(candidate->name, name + 1, MIN((size_t)(name_end - name), sizeof candidate->name));
    return !(stat_field(name_end, FLAGS_FIELD) & KERNEL_THREAD) &&
           (!stat.is_zombie || stat_field(name_end, THREADS_FIELD) > 1);
}

void candidate_clear(Candidate *candidate) {
    g_clear_pointer(&candidate->executable, g_free);
    g_clear_pointer(&candidate->title, g_free);
    g_clear_pointer(&candidate->cgroups, g_free);
}

static const char *executable_of(Candidate *candidate) {
    if (candidate->executable)
        return candidate->executable;
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", candidate->pid);
    char *path = g_file_read_link(link, NULL);
    if (path && g_str_has_suffix(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    return candidate->executable = path ? path : g_strdup("");
}

static const char *title_of(Candidate *candidate) {
    return candidate->title ? candidate->title : (candidate->title = read_text(candidate->pid, "cmdline"));
}

static const char *cgroups_of(Candidate *candidate) {
    return candidate->cgroups ? candidate->cgroups : (candidate->cgroups = read_text(candidate->pid, "cgroup"));
}

static bool is_file_named(const char *path, const char *name) {
    const char *slash = *name == '/' ? NULL : strrchr(path, '/');
    return g_str_equal(slash ? slash + 1 : path, name);
}

/* The kernel keeps 15 bytes, which stand for a longer name unless the executable shows how it really goes on. */
static bool has_kernel_name(Candidate *candidate, const char *name) {
    const size_t kept = sizeof candidate->name - 1;
    if (strncmp(candidate->name, name, kept) != 0)
        return false;
    const char *slash = strlen(name) > kept ? strrchr(executable_of(candidate), '/') : NULL;
    return !slash || strncmp(slash + 1, name, kept) != 0;
}

/* Servers write such titles as "nginx: worker process" and "/usr/bin/redis-server *:6379" over their first argument. */
static bool has_name(Candidate *candidate, const char *name) {
    if (has_kernel_name(candidate, name) || is_file_named(executable_of(candidate), name))
        return true;
    const char *title = title_of(candidate);
    g_autofree char *first_word = g_strndup(title, strcspn(title, " :"));
    return is_file_named(first_word, name);
}

/* A line is HIERARCHY:CONTROLLERS:PATH. */
static GStrv cgroup_paths(Candidate *candidate) {
    GStrv lines = g_strsplit(cgroups_of(candidate), "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *path = strchrnul(*line, '/');
        memmove(*line, path, strlen(path) + 1);
    }
    return lines;
}

static bool is_in_cgroup(Candidate *candidate, const WireWatch *watch) {
    g_auto(GStrv) paths = cgroup_paths(candidate);
    bool is_root = g_str_equal(watch->target, "/");
    g_autofree char *wanted =
        g_strconcat(watch->kind == WIRE_WATCH_UNIT ? "/" : "", watch->target, is_root ? "" : "/", NULL);
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_strconcat(*path, "/", NULL);
        if (watch->kind == WIRE_WATCH_UNIT ? strstr(folder, wanted) != NULL : g_str_has_prefix(folder, wanted))
            return true;
    }
    return false;
}

bool candidate_matches(Candidate *candidate, const WireWatch *watch) {
    switch (watch->kind) {
    case WIRE_WATCH_PID:
        return candidate->start_time == watch->start_time &&
               candidate->pid == g_ascii_strtoull(watch->target, NULL, 10);
    case WIRE_WATCH_NAME:
        return has_name(candidate, watch->target);
    case WIRE_WATCH_ALL:
        return true;
    default:
        return is_in_cgroup(candidate, watch);
    }
}

/* The innermost unit counts, so a terminal's scope within user@1000.service is no service. */
static char *service_in(const char *path) {
    g_auto(GStrv) folders = g_strsplit(path, "/", -1);
    for (guint i = g_strv_length(folders); i-- > 0 && !g_str_has_suffix(folders[i], ".scope");)
        if (g_str_has_suffix(folders[i], ".service"))
            return watch_name_of_unit(folders[i]);
    return NULL;
}

char *candidate_service(Candidate *candidate) {
    g_auto(GStrv) lines = g_strsplit(cgroups_of(candidate), "\n", -1);
    for (char **line = lines; *line; line++) {
        char *service = g_str_has_prefix(*line, "0::") || strstr(*line, ":name=systemd:") ? service_in(*line) : NULL;
        if (service)
            return service;
    }
    return g_utf8_make_valid(candidate->name, -1);
}
