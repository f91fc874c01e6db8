/* Finds the functions in a listing: which pieces are whose, and the instructions by which each function is left. */
#pragma once

#include "daemon/patching/listing.h"
#include "daemon/patching/obstacles.h"

typedef enum {
    SITE_ENTRY,
    SITE_EXIT,
    SITE_ONWARD,    /* a call of, or a jump to, the rest of the same function */
    SITE_TAIL_CALL, /* an exit by a jump to a function of this module */
} SiteKind;

/* An instruction that must run in a stub. */
typedef struct {
    guint instruction;
    SiteKind kind;
    guint callee; /* for the last two kinds, its index among the functions */
} Site;

typedef struct {
    uint64_t address;
    uint32_t home;  /* as a WirePlanFunction's */
    GArray *pieces; /* of guint; the first has its entry */
    GArray *sites;  /* in order of address */
    Obstacle obstacle;
} CodeFunction;

static inline bool site_is_exit(const Site *site) { return site->kind == SITE_EXIT || site->kind == SITE_TAIL_CALL; }

GArray *functions_find(const Listing *listing); /* of CodeFunction, in order of address */
