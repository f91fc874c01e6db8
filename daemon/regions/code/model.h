/* Model: a function's blocks, the ways between them and its loops, as its machine code has them, each with what has
 * been counted for it and not yet stored. */
#pragma once

#include "daemon/regions/code/machine.h"

typedef struct {
    SourceLine at; /* line 0 if unknown */
    int column;
} Position;

typedef struct {
    SourceLine at;
    guint calls_before; /* in its block */
} BlockLine;

typedef struct {
    uint64_t returns_to;
    const char *callee; /* NULL if it is indirect */
    Position position;
    bool may_end_process, may_fork; /* by its name */
    struct Block *block;
    int64_t unreturned;
} BlockCall;

typedef enum { WAY_PLAIN, WAY_BRANCH, WAY_SWITCH, WAY_GOTO, WAY_UNWIND } WayKind;

typedef struct {
    struct Block *from, *to;
    WayKind kind;
    GArray *lines;     /* of BlockLine, in the code between the two blocks; may be NULL */
    Position position; /* of its first code */
    Position jump;     /* of its last jump */
    bool goes_back, is_taken;
    int64_t count;
} Way;

typedef struct Block {
    uint64_t address;
    struct CodeFunction *function;
    Position position, end; /* the second of its last jump, if it has one */
    Position lead;          /* of its first code from another place than its callback; line 0 if it has none */
    GArray *lines, *calls;  /* of BlockLine and BlockCall, up to its first branch */
    GPtrArray *out, *in;    /* of Way */
    WayKind kind;           /* of its ways out */
    bool may_return, moves_stack, has_run;
    bool last_line_only_jumps;
    bool is_empty;     /* it only goes on to another */
    bool has_own_row;  /* or else its position is that of whatever code lies before it */
    struct Loop *loop; /* that it is the header of, or NULL */
    int64_t count;
} Block;

typedef struct Loop {
    Block *header;
    Position position;
    GHashTable *members, *tests; /* sets of Block; the second is the condition of a loop that is tested at its top */
    bool is_on_one_line;
    /* Of the stays that went round. */
    int64_t stays, stays_ended_by_test, jumps_back, min_trips, max_trips;
} Loop;

typedef struct CodeFunction {
    RunFunction *stored;
    GPtrArray *blocks; /* by address, as far as they were found in the code */
    Block *entry;      /* may be NULL */
    GArray *prologue;  /* of BlockLine, if the entry is also a loop's header; else NULL, and they are the entry's */
    enum { BY_GCC, BY_GFORTRAN, BY_CLANG } compiler;
    bool is_changed, is_stored;
} CodeFunction;

/* `stored` may be set later. With no steps it has no blocks. */
CodeFunction *model_build(Run *run, Symbols *symbols, uint64_t address, GArray *steps);
void model_free(CodeFunction *function);

/* For what ran although the code did not show it. */
Block *model_add_block(CodeFunction *function, uint64_t address, Position position);
Way *model_add_way(Block *from, Block *to, WayKind kind);
Way *model_find_way(const Block *from, const Block *to); /* may be NULL */

static inline bool same_line(SourceLine one, SourceLine other) {
    return one.line == other.line && one.file == other.file;
}

static inline bool same_position(Position one, Position other) {
    return same_line(one.at, other.at) && one.column == other.column;
}
