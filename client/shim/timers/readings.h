/* Tells profd what it would find under /proc, for the threads and processes that are gone before it can look there.
 * These call no function of libc, and keep errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

uint64_t readings_now_ns(void);
void readings_publish_start(uint32_t tid, uint64_t created_ns);
void readings_publish_now(bool is_first); /* the calling thread's times */
void readings_publish_maps(void);
