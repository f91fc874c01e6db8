/* Window: the stretch of time that --since and --until name, read from text and written as local time. */
#pragma once

#include "schema/common/error.h"

#include <stdint.h>

#define WINDOW_NO_START INT64_MIN
#define WINDOW_NO_END INT64_MAX

/* Unix times. */
typedef struct {
    int64_t since_ns, until_ns;
} Window;

static inline int64_t unix_now_ns(void) { return g_get_real_time() * 1000; }

bool window_parse_duration(const char *text, double *ns); /* 500ms, 90s, 5m */
/* Whether it counts from a recording's start (90s) or back from its end (-5m). Accepts NULL. */
bool window_is_offset(const char *text);
/* Either text may be NULL. Offsets count from the bounds of `recorded`. A time without a day is the latest that is not
 * in the future, unless the other bound is a clock time too: it is then the nearest that keeps the two in order. */
bool window_parse(const char *since, const char *until, Window recorded, int64_t now_ns, Window *window,
                  GError **error);

/* These last as long as the program. */
const char *window_time_text(int64_t ns); /* 2026-12-30 03:12:00 CET */
const char *window_text(Window window);   /* 2026-12-30 03:12:00 to 03:15:00 CET; finer if it is short */
