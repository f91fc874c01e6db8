/* Reads the texts of /proc/PID/stat and /proc/PID/status, with no allocation, so that a hook may. */
#pragma once

#include <stdbool.h>
#include <string.h>

typedef struct {
    unsigned long long parent, start_time;
    bool is_zombie;
} WireProcessStat;

static inline bool wire_parse_process_stat(const char *text, WireProcessStat *stat) {
    enum { PARENT_FIELD = 4, START_TIME_FIELD = 22 };
    const char *at = strrchr(text, ')'); /* the name before it may hold anything */
    if (!at || at[1] != ' ')
        return false;
    *stat = (WireProcessStat){.is_zombie = at[2] == 'Z'};
    int field = 2;
    for (at++; *at && field <= START_TIME_FIELD; at++) {
        if (*at == ' ')
            field++;
        else if (field == PARENT_FIELD)
            stat->parent = stat->parent * 10 + (unsigned)(*at - '0');
        else if (field == START_TIME_FIELD)
            stat->start_time = stat->start_time * 10 + (unsigned)(*at - '0');
    }
    return field > START_TIME_FIELD;
}

#define WIRE_RSS_LABEL "\nVmRSS:"
#define WIRE_PEAK_RSS_LABEL "\nVmHWM:"

/* 0 if the status has no whole line with that label, as for a process that has ended. */
static inline unsigned long long wire_parse_status_bytes(const char *text, const char *label) {
    const char *at = strstr(text, label);
    unsigned long long kibibytes = 0;
    for (; at && *at && *at != 'B'; at++)
        if (*at >= '0' && *at <= '9')
            kibibytes = kibibytes * 10 + (unsigned)(*at - '0');
    return at && *at ? kibibytes * 1024 : 0;
}
