/* The parts that draw() puts together. */
#pragma once

#include "client/profctl/verbs/top/canvas.h"
#include "client/profctl/verbs/top/state.h"

void draw_functions(State *state, const RunSummary *run, Area area);
/* Both take their lines from the top of the area. */
void draw_summary(const State *state, const RunSummary *run, Area *area);
void draw_trace(const Trace *trace, Area *area);

void draw_runs(State *state, Area area);
void draw_services(State *state, Area area);
void draw_nothing_running(const State *state, Area area);
void draw_help(State *state, Area area);
char *format_keys(const State *state, const RunSummary *run); /* for the last line; to be freed */
