/* Words: the phrases that findings and `profctl show` share. Each lasts as long as the Program.
 * Control characters in names and tags become \xNN, so that a line end in a phrase is always ours. */
#pragma once

#include "client/profctl/analysis/explain/call.h"

G_GNUC_PRINTF(2, 3) const char *words(const Program *program, const char *format, ...);
const char *words_escaped(const Program *program, const char *text);
const char *words_time(const Program *program, double ns);
const char *words_typical(const Program *program, const TreeFunction *function, int64_t typical_ns);
const char *words_count(const Program *program, int64_t count, const char *noun); /* 1 call, 3,000 calls */
const char *words_name(const Program *program, const TreeFunction *function);     /* without C++'s parameters */
const char *words_path(const Program *program, const Part *part);                 /* a > b > c */
const char *words_tag(const Program *program, const json_t *value);
const char *words_tags(const Program *program, json_t *tags); /* a=1 b=two; empty if there are none */
const char *words_lock(const Program *program, const Wait *wait);
const char *words_activity(const Program *program, const Wait *wait); /* waiting for cache_lock */
const char *words_holder(const Program *program, const Wait *wait);   /* its holder was asleep in f; NULL if unknown */
