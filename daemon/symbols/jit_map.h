/* JitMap: the names that a JIT compiler gives to its code in /tmp/perf-PID.map. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct JitMap JitMap;

JitMap *jit_map_new(uint32_t pid);
void jit_map_free(JitMap *map);

void jit_map_refresh(JitMap *map); /* takes in what has been written since */
/* NULL if the address has no name. The name lasts until the next refresh. */
const char *jit_map_find(const JitMap *map, uint64_t address);

bool jit_map_has_ended(const JitMap *map); /* its process, as of now */

/* Whether names that it lacked at the last refresh may still come. */
bool jit_map_is_awaited(const JitMap *map);
