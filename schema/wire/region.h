/* The region: the shared memory in which one process counts its calls and from which profd reads them.
 *
 * A region is a sealed, sparse memfd cut into blocks. Block 0 is the WireHeader; every other block is a lane, a module,
 * a piece of a table or a piece of a ring. Records point to each other by block number and never by address.
 * Tables only grow and counters are cumulative, so a reader can start at any time and read as seldom as it likes.
 *
 * The shim writes everything but the fields marked "profd's". It holds a shared flock() on the file, which the kernel
 * releases with the last mapping: that is how profd knows that the program has exited or exec'd.
 * To profd all of this is untrusted: copy, then check. */
#pragma once

#include "schema/wire/gaps.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

#define WIRE_REGION_MAGIC UINT64_C(0x314e4752464f5250) /* "PROFRGN1" */
#define WIRE_REGION_NAME "profshim"

enum {
    WIRE_VERSION = 1,        /* of the socket's messages */
    WIRE_REGION_VERSION = 2, /* apart, so that a region of another version still arrives and can be refused by name */
    WIRE_BLOCK_SIZE = 4096,
    WIRE_MAX_BLOCKS = 1 << 18, /* 1 GiB */
    WIRE_MAX_LANES = 16384,
    WIRE_LINEAGE_LENGTH = 8,
    WIRE_SOCKET_PATH_SIZE = 108,
    WIRE_COMMAND_SIZE = 2048,
    WIRE_TAGS_SIZE = 512,
    WIRE_COST_SCALE = 16, /* hook costs are in sixteenths of a tick */
};

/* For words with one writer, which the other side reads in no particular order. */
#define PEEK(word) atomic_load_explicit(&(word), memory_order_relaxed)

typedef uint32_t WireBlock; /* 0 means none */

typedef struct {
    uint8_t bytes[16];
} WireUuid;

/* A place in the code: a module's block number above the address that its ELF file gives that place. */
typedef uint64_t WireAddress;
enum { WIRE_OFFSET_BITS = 46 };

static inline WireAddress wire_address(WireBlock module, uint64_t offset) {
    return (uint64_t)module << WIRE_OFFSET_BITS | (offset & ((UINT64_C(1) << WIRE_OFFSET_BITS) - 1));
}
static inline WireBlock wire_address_module(WireAddress address) { return (WireBlock)(address >> WIRE_OFFSET_BITS); }
static inline uint64_t wire_address_offset(WireAddress address) { return wire_address(0, address); }

/* A name from profshim.h lies in a block of them. Its address has a bit that no place in a module has. */
enum { WIRE_NAME_SIZE = 128, WIRE_NAMES_PER_BLOCK = WIRE_BLOCK_SIZE / WIRE_NAME_SIZE };
#define WIRE_NAME_BIT (UINT64_C(1) << (WIRE_OFFSET_BITS - 1))

typedef struct {
    char text[WIRE_NAME_SIZE];
} WireName;

static inline WireAddress wire_name_address(WireBlock block, uint32_t index) {
    return wire_address(block, WIRE_NAME_BIT | index);
}
static inline int wire_is_name(WireAddress address) {
    return wire_address_module(address) && (address & WIRE_NAME_BIT);
}

/* A stopwatch in one word, so that it can be read while it runs and after its thread was killed.
 * Stopped, it holds the ticks so far. Running, it holds that less the tick at which it started, which is negative. */
typedef _Atomic int64_t WireStopwatch;

typedef enum { WIRE_CLOCK_TSC = 1, WIRE_CLOCK_MONOTONIC_RAW } WireClock;

/* Names a process for one boot, within one PID namespace. It stays the same across exec. */
typedef struct {
    uint64_t pid;
    uint64_t start_time; /* field 22 of /proc/PID/stat */
} WireProcessId;

enum {
    WIRE_MODE_COUNT_ONLY = 1,
    WIRE_MODE_KEEP_ALL = 2,
    WIRE_MODE_PAUSED = 4, /* to begin with */
    WIRE_MODE_TRACE_BLOCKS = 8,
    WIRE_MODE_FILTERED = 16, /* so profd will give advice on each function */
    /* The tracer had it made. It is handed to no daemon, and is paused except during a visit by `record -p`. */
    WIRE_MODE_VISITED = 32,
};

/* The share of a thread's time that timing may take, in millionths. */
enum { WIRE_BUDGET_DEFAULT = 50000, WIRE_BUDGET_UNLIMITED = 1000000 };

/* Who the process is. Fixed before the region is handed over. */
typedef struct {
    WireUuid id;
    WireUuid run;
    uint32_t run_is_given; /* by `profctl record`; otherwise the run of an ancestor in `lineage` comes first */
    uint32_t clock;        /* WireClock: the unit of every "ticks" in the region */
    uint32_t modes;
    uint32_t rank_plus_one; /* under MPI; otherwise 0 */
    uint32_t budget_per_million;
    uint64_t start_ticks;
    int64_t started_at_ns; /* start_ticks as Unix time */
    uint64_t pid_namespace;
    WireProcessId lineage[WIRE_LINEAGE_LENGTH]; /* itself, its parent, and so on; then zeroes */
    char socket_path[WIRE_SOCKET_PATH_SIZE];    /* of the only daemon that may take the region */
    char tags[WIRE_TAGS_SIZE];                  /* as in PROFD_TAGS; without a NUL at the end if they did not fit */
    uint32_t command_size;
    char command[WIRE_COMMAND_SIZE]; /* arguments, each ended by NUL */
} WireIdentity;

enum { WIRE_EXITED = 0x100 };

typedef struct {
    uint64_t magic;
    uint32_t version;
    _Atomic WireBlock newest_lane;
    WireIdentity identity;
    _Atomic uint64_t end_ticks;           /* when the process left this region in good order, else 0 */
    _Atomic uint32_t exit_status;         /* WIRE_EXITED | status, once exit() was called */
    _Atomic uint32_t timed_call_cost;     /* what the two hooks of a call cost; 0 until measured */
    _Atomic uint32_t empty_call_duration; /* the part of a timed call's cost that lies between its two readings */
    _Atomic uint64_t uncounted_calls;     /* made while there was no memory to count them in */
    _Atomic uint64_t heartbeat;           /* profd's: rises about once a second while it reads the region */
    _Atomic uint32_t was_paused;
    _Atomic uint32_t gaps; /* a bit for each WireGap, set by the process or by a child that it forked */
    /* Set by either side. Any change sends each counted hook through the shim's slow path once, where it sees advice.
     */
    alignas(64) _Atomic uint64_t orders;
    /* These two are for WIRE_MODE_VISITED. */
    _Atomic uint32_t visit;          /* rises with each; `end_ticks` is when the last one ended */
    _Atomic uint32_t children;       /* that were forked and have made regions of their own */
    _Atomic uint64_t peak_rss_bytes; /* the kernel's high-water mark, once exit() was called */
    _Atomic WireBlock heap;          /* see heap.h; 0 unless allocations are recorded */
} WireHeader;

#define WIRE_ORDERS_PAUSED (UINT64_C(1) << 47)

static inline int wire_is_paused(const WireHeader *header) { return (PEEK(header->orders) & WIRE_ORDERS_PAUSED) != 0; }

static inline void wire_set_paused(WireHeader *header, int is_paused) {
    header->was_paused |= is_paused;
    if (is_paused)
        header->orders |= WIRE_ORDERS_PAUSED;
    else
        header->orders &= ~WIRE_ORDERS_PAUSED;
}

static inline void wire_renew_orders(WireHeader *header) { header->orders += 2 * WIRE_ORDERS_PAUSED; }

/* What tells a module without a build ID from its next build. */
typedef struct {
    uint64_t inode, size, modified_ns;
} WireFileStamp;

static inline WireFileStamp wire_file_stamp(const struct stat *file) {
    uint64_t modified_ns = (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec;
    return (WireFileStamp){.inode = file->st_ino, .size = (uint64_t)file->st_size, .modified_ns = modified_ns};
}

typedef struct {
    uint32_t build_id_size;
    uint8_t build_id[68];
    WireFileStamp stamp;
    char path[WIRE_BLOCK_SIZE - 96]; /* as the process sees it */
} WireModule;

/* An append-only array in a chain of blocks. A record is complete before `count` includes it. */
typedef struct {
    WireBlock first;
    _Atomic uint32_t count;
} WireTable;

typedef struct {
    WireBlock next;
    alignas(64) unsigned char records[WIRE_BLOCK_SIZE - 64];
} WireTableBlock;

#define WIRE_RECORDS_PER_BLOCK(record_size) (sizeof(((WireTableBlock *)0)->records) / (record_size))

/* What profd says of a function. */
typedef enum {
    WIRE_UNADVISED,
    WIRE_RECORD,
    WIRE_SKIP,       /* the run's filters hide it, so it need not be timed */
    WIRE_KEEP_ALL,   /* and timed */
    WIRE_KEEP_TIMED, /* the user has named it */
    WIRE_WAS_SLOW,   /* while it was counted, so it is to be timed again; the shim then makes this WIRE_RECORD */
} WireAdvice;

/* Function 0 is no function. */
typedef struct {
    WireAddress address;
    _Atomic uint64_t max_ticks;   /* the longest call that was timed */
    _Atomic uint32_t advice;      /* profd's: WireAdvice */
    _Atomic uint32_t timed_calls; /* wraps; tells profd that it is being entered although its counts do not rise */
} WireFunction;

/* The calls of a function from one place while it was counted. Those have no node. */
typedef struct {
    uint32_t function;
    /* The nearest function with hooks whose machine code leads to it; 0 if there is none. Only debug information can
     * tell whether the call was made in a function that is inlined there, or in a part that was split off another. */
    uint32_t caller;
    WireAddress site, hook;        /* as a node's */
    WireAddress returns_to_caller; /* the site, unless the call came through code without hooks */
} WireCountKey;

typedef struct {
    WireCountKey key;
    _Atomic uint64_t calls;
} WireCount;

/* Node 0 is the root, where a thread is while no function with hooks is open. Parents precede their children.
 * Callees hang off `context`. That is the node itself; or in recursion an ancestor or a sibling with the same function;
 * or, in a full tree, the function's one node beneath the WIRE_NODE_TRUNCATED node. */
typedef struct {
    uint32_t parent, context, function, flags;
    WireAddress site; /* where the call returns to; for an inlined function, where its host does */
    WireAddress hook; /* where the entry hook returns to */
} WireNodeKey;

enum {
    WIRE_NODE_TRUNCATED = 1,
    /* Some function was counted by the time that the node was made. The shim finds those among a call's callers by
     * unwinding, and gives them nodes without calls, but it cannot see the inlined ones or those in split-off parts. */
    WIRE_NODE_MAY_LACK_CALLERS = 2,
};

typedef struct {
    WireNodeKey key;
    _Atomic uint64_t calls;       /* that were timed; in a lane that only counts, all */
    WireStopwatch own;            /* runs while this is the innermost timed call */
    WireStopwatch total;          /* runs while this is the outermost timed call of its function */
    _Atomic uint64_t setup_ticks; /* the part of `own` in which the shim was growing its tables or capturing values */
} WireNode;

enum { WIRE_RING_BLOCKS = 512, WIRE_THREAD_NAME_SIZE = 16 };

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): profd's word has a cache line to itself
    _Atomic uint64_t last_ticks; /* when a hook last read the clock */
    _Atomic uint32_t tid;        /* a lane passes to a new thread when its own has ended */
    _Atomic uint32_t tenancy;    /* rises when a thread comes and when it goes, so it is odd while there is one */
    char thread_name[WIRE_THREAD_NAME_SIZE];
    WireBlock previous_lane;
    WireTable nodes, functions, counts;
    WireTable latency_rows, waits, values;                                         /* see meters.h */
    WireTable jumps, stays, open_stays, unreturned, choices, common_values, trace; /* see code.h */
    WireTable checkpoints;                                                         /* see adjoint.h */
    _Atomic uint64_t trace_steps;
    _Atomic uint64_t ring_head, ring_dropped;
    alignas(64) _Atomic uint64_t ring_tail; /* profd's */
    /* Event N is in ring_blocks[N / WIRE_EVENTS_PER_BLOCK % WIRE_RING_BLOCKS]. Drained blocks are used again. */
    alignas(64) WireBlock ring_blocks[WIRE_RING_BLOCKS];
    _Atomic uint32_t visit; /* until this is the header's, the lane is as it was at `last_ticks` */
    WireTable lock_uses;    /* see meters.h */
} WireLane;

_Static_assert(sizeof(WireHeader) <= WIRE_BLOCK_SIZE && sizeof(WireLane) <= WIRE_BLOCK_SIZE, "each fits a block");
_Static_assert(sizeof(WireModule) == WIRE_BLOCK_SIZE && sizeof(WireTableBlock) == WIRE_BLOCK_SIZE, "each is a block");
