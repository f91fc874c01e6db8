/* Question: what the user asked of a subject, and the steps that all subjects share. */
#pragma once

#include "client/profctl/query/render.h"
#include "client/profctl/query/window.h"

typedef enum { SORT_SELF, SORT_TOTAL, SORT_CALLS } Sort;
typedef enum { TIME_WALL, TIME_CPU, TIME_WAIT } TimeKind;

typedef struct {
    Database *database;
    FILE *output;
    Format format;
    int64_t run;   /* 0 for all, where a subject allows it */
    int64_t limit; /* negative for none */
    Sort sort;
    TimeKind time;
    bool splits_inlined;
    const char *event; /* may be NULL */
    Window window;
} Question;

/* In `sql`, ?1 is the run, ?2 the event, ?3 and ?4 the window, and ?5 the limit. */
sqlite3_stmt *question_ask(const Question *question, const char *sql);
int64_t question_count(const Question *question, const char *sql);
bool question_is_sampled(const Question *question);

typedef struct {
    const char *noun;
    const TableColumn *columns;
    const char *rows;   /* a statement */
    const char *source; /* a table of all the rows that there are */
} Listing;

/* Prints the rows, and then says on standard error what was left out and what is not exact. */
bool question_answer(const Question *question, const Listing *listing, GError **error);
