/* Wishes: the patterns of --trace and --capture, matched against modules' functions. One thread at a time. */
#pragma once

#include "daemon/symbols/symbols.h"

typedef struct {
    char *option; /* as the user gave it, for messages */
    char *file;   /* NULL for any */
    char *glob;   /* NULL for all the executable's functions */
    bool is_name; /* without wildcards */
    bool captures;
    char *expression; /* of a capture; may be NULL */
    bool has_matched, has_captured;
    GError *capture_error; /* the first */
    GArray *near;          /* what it nearly matches */
} Wish;

GPtrArray *wishes_parse(char **patterns, char **captures);

/* False if that is plain without reading the module. */
bool wish_may_match_in(const Wish *wish, const char *path, bool is_executable);
/* Returns the set of the addresses at which matching functions start. */
GHashTable *wish_match(Wish *wish, Symbols *symbols, const char *path);
char *wish_advice(Wish *wish); /* for one that has matched nothing; the caller frees it */

/* As the run will call it, as far as that can be told without reading debug information. */
char *wishes_name_function(Symbols *symbols, const char *path, uint64_t address);
