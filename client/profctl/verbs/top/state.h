/* State: what the user of `profctl top` has chosen, and how keys and fresh data change it. It draws nothing. */
#pragma once

#include "client/profctl/verbs/top/data.h"
#include "client/profctl/verbs/top/trace.h"

typedef enum { SCREEN_FUNCTIONS, SCREEN_RUNS, SCREEN_SERVICES, SCREEN_HELP } Screen;

/* Keys that are no characters. */
enum {
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_ENTER,
    PRESS_ESCAPE,
    PRESS_BACKSPACE,
    PRESS_HELP,
};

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
    Data *data;   /* borrowed */
    Trace *trace; /* borrowed */
    Screen screen;
    int64_t run_id;     /* 0 while there is none to show */
    bool run_is_chosen; /* by the user, so it stays when it ends */
    char *service;      /* the watch whose runs are followed; may be NULL */
    GArray *levels;     /* the way that the user has drilled down; never empty */
    GPtrArray *rows;    /* of Row: those of the last level, in order */
    Figure sort;
    bool sorts_by_name, sorts_by_growth, is_reversed;
    bool wants_totals, is_typing, is_frozen, is_done;
    int64_t listed_run_id;      /* selected among the runs */
    const char *listed_service; /* likewise; may be NULL */
    Cursor run_cursor, service_cursor, help_cursor;
    int page_rows; /* set by whoever draws */
} State;

State *state_new(Data *data, Trace *trace, int64_t chosen_run_id); /* 0 follows what is running */
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

void state_refresh(State *state);
void state_choose_first_screen(State *state); /* after the first refresh */
void state_press(State *state, gunichar key);

Level *state_level(const State *state);
const RunSummary *state_run(const State *state); /* may be NULL */
const Row *state_selected(const State *state);   /* may be NULL */
/* What is shown, which is what was asked for only where the run has it. */
bool state_shows_totals(const State *state);
Figure state_sort(const State *state);
/* Whether the figures are amounts held at one moment, so that "now" shows them too, with their growth beside them. */
bool state_shows_level(const State *state);
bool state_sorts_by_growth(const State *state);
