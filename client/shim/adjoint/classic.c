/* The calls of Tapenade's classic event recorder. A name comes with its length, and may be padded with blanks. */
#include "client/shim/adjoint/events.h"
#include "schema/wire/classic_events.h"

static void begin_checkpoint(const AdjointEvent *event, CheckpointName name) {
    volatile char callee[WIRE_NAME_SIZE];
    size_t length = name.length < sizeof callee ? name.length : sizeof callee - 1;
    for (size_t i = 0; i < length; i++)
        callee[i] = name.text[i];
    callee[length] = '\0';
    events_begin_checkpoint(event, (const char *)callee, NULL, 0);
}

static void take_event(Hook hook, ClassicEvent kind, const char *text, int length) {
    AdjointEvent event;
    Checkpointing *state = events_begin(&event, &hook);
    if (!state)
        return;
    CheckpointName name = {text, length > 0 ? (size_t)length : 0};
    while (name.length && (text[name.length - 1] == ' ' || !text[name.length - 1]))
        name.length--;
    if (kind == CLASSIC_BEGIN_SNAPSHOT)
        begin_checkpoint(&event, name);
    else
        classic_event(state, kind, name, checkpointing_accept(state, event.now));
    events_end(&event);
}

#define EVENT(function, kind)                           \
    PUBLIC void function(const char *name, int length); \
    void function(const char *name, int length) { take_event(HOOK_HERE, kind, name, length); }

EVENT(profilebegin_, CLASSIC_BEGIN)
EVENT(profileend_, CLASSIC_END)
EVENT(profileendfwd_, CLASSIC_END_FORWARD)
EVENT(profilebeginsnapshot_, CLASSIC_BEGIN_SNAPSHOT)
EVENT(profileendsnapshot_, CLASSIC_END_SNAPSHOT)
EVENT(profileendorig_, CLASSIC_END_PLAIN_RUN)

/* So that programs link. The figures are profd's already, and no file ever held the line. */
PUBLIC void printprofile_(void);
PUBLIC void profileline_(void);
void printprofile_(void) {}
void profileline_(void) {}
