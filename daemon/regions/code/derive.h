/* Works out a function's lines, calls and loops from its blocks and ways, and queues the rows.
 * All is linear in what was counted since the last time. So rows are only added to, a restarted daemon needs no past,
 * and a call that seemed lost because it had yet to return is made good when it does. */
#pragma once

#include "daemon/regions/code/model.h"

void derive_and_store(Run *run, CodeFunction *function); /* and zeroes its counts */
