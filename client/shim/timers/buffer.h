/* The process's buffer of samples. Nothing here waits. A forked child has none until it makes its own. */
#pragma once

#include "schema/wire/timers.h"

#include <stdbool.h>

/* Makes the buffer and hands it to profd; false if either fails. Quiet sections only. */
bool buffer_open(const WireIdentity *identity);

/* The signal handler may call these. */

bool buffer_is_open(void);
bool buffer_is_read(void);                           /* as well; profd may leave it and come back */
WireRecord *buffer_take_record(WireRecordKind kind); /* NULL if the buffer is full */
void buffer_publish_record(WireRecord *record);
void buffer_publish_reading(const WireReading *reading);
