/* Clock: Unix times as the local clock shows them, and lengths of time from seconds to days. */
#pragma once

#include <stdint.h>

#define SECOND_NS INT64_C(1000000000)
#define MINUTE_NS (60 * SECOND_NS)
#define HOUR_NS (60 * MINUTE_NS)
#define DAY_NS (24 * HOUR_NS)

int64_t clock_zone_ns(int64_t ns); /* how far ahead of UTC the clock is then */

/* These last as long as the program. */
const char *clock_text(int64_t ns, const char *format); /* as strftime() writes the nearest second */
const char *clock_length_text(int64_t ns);              /* 30 s, 12 min, 1.5 h */
