/* Reads a process's identity out of the text of /proc/PID/stat, with no allocation, so that a hook may. */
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
