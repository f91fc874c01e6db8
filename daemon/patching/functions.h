/* Finds the functions in a listing: which pieces are whose, and the instructions by which each function is left. */
#pragma once

#include "daemon/patching/listing.h"
#include "daemon/patching/obstacles.h"

typedef enum {
    SITE_ENTRY,
    SITE_EXIT,
    SITE_ONWARD /* a call of, or a jump to, the rest of the same function */
} SiteKind;

/* An instruction that must run in a stub. */
typedef struct {
    guint instruction;
    SiteKind kind;
} Site;

typedef struct {
    uint64_t address;
    uint32_t home;  /* as a WirePlanFunction's */
    GArray *pieces; /* of guint; the first has its entry */
    GArray *sites;  /* in order of address */
    Obstacle obstacle;
} CodeFunction;

GArray *functions_find(const Listing *listing); /* of CodeFunction, in order of address */
