/* Events: what goes through a lane's ring, all of which may be dropped. */
#pragma once

#include "schema/wire/meters.h"

typedef enum {
    WIRE_EVENT_CALL = 1, /* `span`, of node `subject` */
    WIRE_EVENT_WAIT,     /* `span`, of wait `subject` */
    /* The rest are attachments, which come just before their call. First, what happened inside it: */
    WIRE_EVENT_CALLEE,      /* `part`: timed calls of node `subject` */
    WIRE_EVENT_INNER_WAIT,  /* `part`, of wait `subject` */
    WIRE_EVENT_INTEGER_TAG, /* `tag`, with a WireTagFormat as its `flags` */
    WIRE_EVENT_REAL_TAG,
    WIRE_EVENT_TEXT_TAG, /* `tag`, and then as many of the next as the text needs */
    WIRE_EVENT_TEXT,
} WireEventKind;

/* How the 64 bits of an integer tag are meant. */
typedef enum {
    WIRE_TAG_SIGNED,
    WIRE_TAG_UNSIGNED,
    WIRE_TAG_ADDRESS,
    WIRE_TAG_WORD, /* of unknown type */
    WIRE_TAG_FLOAT,
    WIRE_TAG_DOUBLE,
} WireTagFormat;

enum {
    WIRE_CALL_IS_ABRIDGED = 1, /* some of its parts are missing */
    WIRE_CALL_IS_ORDINARY = 2, /* reported for a timeline alone */
    WIRE_CALL_MAY_BE_KEPT = 4, /* on a timeline */
    WIRE_TAG_TEXT_SIZE = 96,
    /* A lane reports each call that is among so many of its function's slowest in its state, or has one of as many
     * lowest lots. Lots are drawn evenly, so the lowest of all lanes together are an even sample of all their calls. */
    WIRE_KEPT_CALLS = 16,
};

typedef struct {
    uint8_t kind;                      /* WireEventKind */
    uint8_t state, flags, attachments; /* the first and the last of a call */
    uint32_t subject;
    union {
        struct {
            uint32_t tid;
            union {
                uint32_t lot, holder_tid;
            };
            uint64_t start_ticks, ticks;
        } span;
        struct {
            uint64_t count, ticks, end_ticks;
        } part;
        struct {
            WireAddress name;
            union {
                int64_t integer;
                double real;
                uint64_t text_size;
            };
        } tag;
        char text[24];
    };
} WireEvent;

enum {
    WIRE_EVENTS_PER_BLOCK = WIRE_BLOCK_SIZE / sizeof(WireEvent),
    WIRE_RING_EVENTS = WIRE_RING_BLOCKS * WIRE_EVENTS_PER_BLOCK,
};
