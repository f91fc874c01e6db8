/* The shim's connection to the tracer. The program waits for it, but not for long if it has gone or stands still. */
#pragma once

#include "schema/wire/key.h"

#include <stdbool.h>

int tracer_connect(const WireKey *key); /* -1 on failure */
/* `fd` goes with the first byte, and is -1 for none. */
bool tracer_send(int connection, const void *bytes, size_t size, int fd);
bool tracer_receive(int connection, void *bytes, size_t size, int *fd); /* `fd` may be NULL */
