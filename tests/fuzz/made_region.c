#include "tests/fuzz/made_region.h"

#include "schema/arch/ticks.h"
#include "schema/wire/event.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NODES = 1, FUNCTIONS, RING, LATENCY, WAITS, LOCK_USES, VALUES, BLOCKS_PER_LANE }; /* from the lane's own block */
enum { LIFETIME_NS = 100000000, EVENTS = 40 };

void *made_region_block(const MadeRegion *region, WireBlock block) {
    return (char *)region->header + (size_t)block * WIRE_BLOCK_SIZE;
}

static void *records_in(const MadeRegion *region, WireBlock block) {
    return ((WireTableBlock *)made_region_block(region, block))->records;
}

static void fill_tree(const MadeRegion *region, WireBlock block, WireLane *lane) {
    static const struct {
        WireNodeKey key;
        uint64_t calls;
        int64_t ticks;
    } rows[] = {
        {{0}, 0, 0},
        {{.parent = 0, .context = 1, .function = 1}, 1, 9000000},
        {{.parent = 1, .context = 2, .function = 2}, 9, 500000},
        {{.parent = 2, .context = 3, .function = 3}, 100, 40000},
        {{.parent = 3, .context = 2, .function = 2}, 30, 3000},
        {{.parent = 0, .context = 5, .flags = WIRE_NODE_TRUNCATED}, 0, 0},
        {{.parent = 5, .context = 6, .function = 3}, 10, 200},
    };
    WireNode *nodes = records_in(region, block + NODES);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        nodes[i].key = rows[i].key;
        nodes[i].key.site = nodes[i].key.hook = wire_address(MADE_MODULE, 0x100 * i);
        nodes[i].calls = rows[i].calls;
        nodes[i].total = rows[i].ticks;
        nodes[i].own = rows[i].ticks / 2;
    }
    lane->nodes = (WireTable){block + NODES, G_N_ELEMENTS(rows)};
    lane->functions = (WireTable){block + FUNCTIONS, 4};
    WireFunction *functions = records_in(region, block + FUNCTIONS);
    for (uint64_t i = 1; i < lane->functions.count; i++)
        functions[i] = (WireFunction){wire_address(MADE_MODULE, 0x1000 * i), 100, WIRE_UNADVISED, 0};
}

static void fill_meters(const MadeRegion *region, WireBlock block, WireLane *lane) {
    *(WireLatencyRow *)records_in(region, block + LATENCY) = (WireLatencyRow){2, 80, {4, 5}};
    WireWait *waits = records_in(region, block + WAITS);
    waits[0] = (WireWait){{.node = 2, .state = WIRE_SLEEPING}, 1, 900, 900};
    waits[1] = (WireWait){{3, WIRE_LOCKED_OUT, WIRE_SLEEPING, WIRE_MUTEX, {block, 2}, 7}, 2, 500, 300};
    WireLockUse *uses = records_in(region, block + LOCK_USES);
    WireAddress inner = wire_address(MADE_MODULE, 0x100), outer = wire_address(MADE_MODULE, 0x1100);
    uses[0] = (WireLockUse){{7, WIRE_MUTEX, 0, wire_address(MADE_MODULE, 64), {inner, outer}, {0}}, 1};
    uses[1] = (WireLockUse){{7, WIRE_MUTEX, 2, 0, {inner, outer, outer}, {inner + 8, outer + 8}}, 5};
    *(WireValue *)records_in(region, block + VALUES) = (WireValue){wire_name_address(MADE_MODULE, 1), 2, 0, 3, 1, 2, 2};
    lane->latency_rows = (WireTable){block + LATENCY, 1};
    lane->waits = (WireTable){block + WAITS, 2};
    lane->lock_uses = (WireTable){block + LOCK_USES, 2};
    lane->values = (WireTable){block + VALUES, 1};
}

static void add_lane(const MadeRegion *region, WireBlock block) {
    WireLane *lane = made_region_block(region, block);
    fill_tree(region, block, lane);
    WireEvent *events = made_region_block(region, block + RING);
    for (uint32_t i = 0; i < EVENTS; i++)
        events[i] = (WireEvent){.kind = (uint8_t)(i % WIRE_EVENT_TEXT + 1),
                                .attachments = WIRE_EVENT_TEXT - 2,
                                .subject = i % 4,
                                .span = {block, {i}, region->header->identity.start_ticks + i, 10 + i}};
    for (uint32_t i = 0; i < EVENTS; i++)
        if (events[i].kind >= WIRE_EVENT_INTEGER_TAG)
            events[i].tag.name = wire_name_address(MADE_MODULE, 1);
    fill_meters(region, block, lane);
    lane->ring_blocks[0] = block + RING;
    lane->ring_head = EVENTS;
    lane->previous_lane = atomic_exchange(&region->header->newest_lane, block);
}

MadeRegion made_region_new(bool is_sealed) {
    MadeRegion region = {.fd = memfd_create("made", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (ftruncate(region.fd, MADE_SIZE) != 0 || flock(region.fd, LOCK_SH) != 0 ||
        (is_sealed && fcntl(region.fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0))
        g_error("cannot make a region");
    WireHeader *header = region.header = mmap(NULL, MADE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, region.fd, 0);
    header->magic = WIRE_REGION_MAGIC;
    header->version = WIRE_REGION_VERSION;
    header->identity = (WireIdentity){.clock = WIRE_CLOCK_MONOTONIC_RAW,
                                      .start_ticks = wire_ticks(WIRE_CLOCK_MONOTONIC_RAW) - LIFETIME_NS,
                                      .started_at_ns = (int64_t)wire_clock_ns(CLOCK_REALTIME) - LIFETIME_NS,
                                      .command = "made",
                                      .command_size = sizeof "made"};
    g_assert_cmpint(getentropy(&header->identity.id, sizeof(WireUuid)), ==, 0);
    header->identity.run = header->identity.id;
    *(WireModule *)made_region_block(&region, MADE_MODULE) = (WireModule){.build_id_size = 20, .path = "made"};
    for (WireBlock block = MADE_FIRST_LANE; block < MADE_BLOCKS; block += BLOCKS_PER_LANE)
        add_lane(&region, block);
    return region;
}

void made_region_free(MadeRegion *region) {
    munmap(region->header, MADE_SIZE);
    close(region->fd);
}

bool send_with_descriptor(int socket, const void *bytes, size_t size, int fd) {
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes, size},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size;
}
