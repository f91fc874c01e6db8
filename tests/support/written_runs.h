/* Writes down sampled runs with threads, with no program. */
#pragma once

#include "daemon/attribute/credit.h"
#include "schema/model/threads.h"
#include "tests/support/metric_steps.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers" /* a line may leave out its last times */

enum { MS = 1000000, MAIN = 1 };

typedef struct {
    uint32_t tid;
    const char *stack; /* a name that starts with + is inlined */
    int64_t running_ms, blocked_ms, preempted_ms;
} Line;

/* The run lasts as long as its main thread, or without one for a second. */
#define COMMAND(...) store_lines(false, (const Line[]){__VA_ARGS__, {0}})
#define SERVICE(...) store_lines(true, (const Line[]){__VA_ARGS__, {0}})
static inline void store_lines(bool is_watched, const Line *lines) {
    static uint8_t number;
    Run *run = new_run(++number);
    run->is_watched = is_watched;
    run->sampling = (RunSampling){.event = "cpu-clock", .rate_hz = 997};
    for (const Line *line = lines; line->stack; line++) {
        g_auto(GStrv) names = g_strsplit(line->stack, ";", 0);
        Frame frames[8];
        for (size_t i = 0; names[i]; i++)
            frames[i] =
                (Frame){.function = function_named(run, names[i] + (*names[i] == '+')), .is_inlined = *names[i] == '+'};
        credit_time(run, threads_choose(run, MAIN, line->tid), NULL, (SourceLine){0},
                    (FrameList){.frames = frames, .count = g_strv_length(names), .is_whole = true},
                    (StateTimes){.running_ns = line->running_ms * MS,
                                 .blocked_ns = line->blocked_ms * MS,
                                 .preempted_ns = line->preempted_ms * MS});
        run->duration_ns += line->tid == MAIN ? (line->running_ms + line->blocked_ms + line->preempted_ms) * MS : 0;
    }
    store_after(run, !run->duration_ns);
    run_free(run);
}
