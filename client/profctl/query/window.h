/* Window: the part of a run that --since and --until choose. */
#pragma once

#include "schema/store/database.h"

typedef struct {
    bool is_set;
    int64_t since_ns, until_ns; /* from the run's start */
} Window;

bool window_parse_duration(const char *text, double *ns); /* 500ms, 90s, 5m */
/* A time is a duration from the run's start (90s), one back from its end (-5m), or an ISO 8601 date and time. */
bool window_parse_time(const char *text, int64_t started_at_ns, int64_t duration_ns, int64_t *ns, GError **error);
/* Either text may be NULL. */
bool window_choose(Database *database, int64_t run, const char *since, const char *until, Window *window,
                   GError **error);

/* SQL for the intervals that a window takes in: those whose middle is inside. ?1 is the run, ?3 and ?4 the window. */
#define IN_WINDOW "run_id = ?1 AND (start_ns + end_ns) / 2 >= ?3 AND (start_ns + end_ns) / 2 < ?4"
/* Widens a window that lies within one interval, and says which times it really covers. */
void window_fit(Database *database, int64_t run, bool of_stacks, Window *window);
