/* Messages on profd's Unix stream socket: a WireMessageHeader, then `size` bytes, sent in one call.
 * A descriptor travels with its message as SCM_RIGHTS. The shim's messages get no reply; each order gets one. */
#pragma once

#include "schema/wire/rules.h"
#include "schema/wire/sampling.h"
#include "schema/wire/watch.h"

enum { WIRE_MESSAGE_MAGIC = 0x44465250 /* "PRFD" */, WIRE_MAX_MESSAGE_SIZE = 32768, WIRE_LABEL_SIZE = 256 };

typedef enum {
    WIRE_MESSAGE_REGION = 1,  /* no body; the descriptor is a region */
    WIRE_MESSAGE_MODULE_FILE, /* WireModuleFile; the descriptor is that module, which may soon be deleted */
    WIRE_MESSAGE_REFUSAL,     /* WireHeader, from a process that could make no region; its gaps say why */
    WIRE_MESSAGE_KEY,         /* WireKey; the first message on the keyed socket */
    WIRE_MESSAGE_TIMERS,      /* WireIdentity; the descriptor is a WireTimerBuffer */
    WIRE_ORDER_STATUS = 16,   /* no body; the reply is a key file with one group, [status] */
    WIRE_ORDER_SYNC,          /* no body; answered when everything so far is stored */
    WIRE_ORDER_STOP,          /* the same, and then profd exits */
    WIRE_ORDER_BEGIN_RUN,     /* WireRun; the run stays open for as long as this connection does */
    WIRE_ORDER_END_RUN,       /* WireRun; answered as a sync is */
    WIRE_ORDER_PAUSE,         /* WirePause; the reply is the number of processes */
    WIRE_ORDER_WATCH,         /* WireWatch; answered as a sync is, with lines for the user */
    WIRE_ORDER_UNWATCH,       /* the same */
    WIRE_REPLY_DONE = 32,     /* text, or nothing */
    WIRE_REPLY_FAILED,        /* the reason, as text */
} WireMessageKind;

typedef struct {
    uint32_t magic;
    uint16_t version, kind;
    uint32_t size;
} WireMessageHeader;

typedef struct {
    WireUuid region;
    WireBlock module;
} WireModuleFile;

typedef struct {
    uint32_t pid;       /* 0 for all */
    uint32_t is_paused; /* 0 resumes */
} WirePause;

typedef struct {
    WireIdentity recorder; /* of `profctl record`, but with the command that it runs */
    char label[WIRE_LABEL_SIZE];
    WireSampling sampling;
    char rules[WIRE_RULES_SIZE];
    int64_t duration_ns;        /* this and the rest at the end */
    int64_t kernel_cpu_ns;      /* of the command and all its descendants; 0 if unknown */
    int32_t exit_status;        /* -1 for none */
    int64_t peak_rss_bytes;     /* of the largest of those processes; 0 if unknown */
    int64_t own_peak_rss_bytes; /* of the command's own process; 0 if unknown */
    uint32_t command_pid;
} WireRun;

static inline WireMessageHeader wire_message_header(WireMessageKind kind, uint32_t size) {
    return (WireMessageHeader){.magic = WIRE_MESSAGE_MAGIC, .version = WIRE_VERSION, .kind = kind, .size = size};
}
