/* Terminal: takes over the process's terminal and its signals, reads keys, and gives the terminal back. */
#pragma once

#include "schema/common/error.h"

enum { COLOUR_ACCENT = 1, COLOUR_WARNING }; /* pairs, which are plain where colour is off */

bool terminal_check(GError **error);
bool terminal_open(GError **error);
void terminal_close(void);

/* Returns on a key, a resize or at the monotonic deadline. False once a signal or a hang-up has ended the session. */
bool terminal_wait(gint64 deadline_us);
bool terminal_next_key(gunichar *key); /* a character or a PRESS_ value; never waits */
int terminal_exit_status(void);
