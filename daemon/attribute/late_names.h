/* Holds back the samples of a JIT compiler's code while its map of names may yet come. Java, for one,
 * writes that as it exits, and what is stored cannot be renamed. The storer's thread only. */
#pragma once

#include "daemon/attribute/frames.h"

/* Moves from `batch` to `held` the entries that are to wait, and back those that need wait no longer. Those of the
 * processes in `exempt`, a table by pid, never wait. Call after frames_start_round(). */
void late_names_exchange(Frames *frames, Batch *batch, Batch *held, GHashTable *exempt, bool is_last);
