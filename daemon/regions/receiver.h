/* Receiver: cuts a connection's bytes into messages, each with its descriptor and its sender. It never blocks, and
 * holds one message at most. */
#pragma once

#include "schema/wire/key.h"
#include "schema/wire/message.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    union {
        WireModuleFile module_file;
        WireHeader refusal;
        WireKey key;
        WireIdentity identity;
        WirePause pause;
        WireRun run;
        WireWatch watch;
    } body;
    WireMessageHeader header;
    int fd; /* or -1 */
    int pid;
} Message;

typedef struct {
    Message *message; /* NULL between messages */
    size_t received;
} Receiver;

typedef enum { RECEIVED_MESSAGE, RECEIVED_TOO_LITTLE, RECEIVED_END, RECEIVED_NONSENSE } Received;

/* A message that it returns is of a known kind, with a checked body, and a descriptor if and only if it needs one.
 * That descriptor is the caller's. */
Received receiver_read(Receiver *receiver, int socket, Message *message);
void receiver_clear(Receiver *receiver);
