/* State: what the user of `profctl top` has chosen. It draws nothing. */
#pragma once

#include "client/profctl/analysis/live/live.h"
#include "client/profctl/verbs/top/trace.h"

typedef enum { SCREEN_FUNCTIONS, SCREEN_RUNS, SCREEN_SERVICES, SCREEN_HELP } Screen;

typedef struct {
    int selected, first_shown;
} Cursor;

/* The list of all functions, or one function among its callers and callees. */
typedef struct {
    int64_t focus_id;    /* 0 for the list */
    int64_t selected_id; /* 0 keeps the selection on the first row */
    RowKind selected_kind;
    Cursor cursor;
    GString *search;
} Level;

typedef struct {
    Live *live;   /* borrowed */
    Trace *trace; /* borrowed */
    Screen screen;
    int64_t run_id;     /* 0 while there is none to show */
    bool run_is_chosen; /* by the user, so it stays when it ends */
    char *service;      /* the watch whose runs are followed; may be NULL */
    GArray *levels;     /* the way that the user has drilled down; never empty */
    GPtrArray *rows;    /* of LiveRow: those of the last level, in order */
    Figure sort;
    bool sorts_by_name, sorts_by_growth, is_reversed;
    bool wants_idle; /* so that times are wall time, and not work */
    bool wants_totals, is_typing, is_frozen, is_done;
    int64_t listed_run_id;      /* selected among the runs */
    const char *listed_service; /* likewise; may be NULL */
    Cursor run_cursor, service_cursor, help_cursor;
    int page_rows; /* set by whoever draws */
} State;

State *state_new(Live *live, Trace *trace, int64_t chosen_run_id); /* 0 follows what is running */
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

void state_refresh(State *state);
void state_choose_first_screen(State *state); /* after the first refresh */

void state_show_run(State *state, int64_t run_id, bool is_chosen); /* a refresh must follow */
void state_push_level(State *state, int64_t focus_id);             /* likewise */
void state_arrange_rows(State *state);                             /* after a change of the search or the order */
void state_select_row(State *state, int index);
void state_select_service(State *state, const char *name);
/* Brings the selected one of `count` rows into a list of that height. */
void state_scroll(State *state, Cursor *cursor, int count, int height);

Level *state_level(const State *state);
const RunSummary *state_run(const State *state);   /* may be NULL */
const LiveRow *state_selected(const State *state); /* may be NULL */
const RunSummary *state_run_at(const State *state, guint index);
int state_index_of_run(const State *state, int64_t run_id); /* -1 if it is not listed */
const Service *state_service_at(const State *state, int index);
/* What is shown, which is what was asked for only where the run has it. */
bool state_shows_totals(const State *state);
LiveView state_view(const State *state);
Figure state_sort(const State *state);
/* Whether the figures are amounts held at one moment, so that "now" shows them too, with their growth beside them. */
bool state_shows_level(const State *state);
bool state_sorts_by_growth(const State *state);
