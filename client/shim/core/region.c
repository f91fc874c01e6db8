#include "client/shim/core/region.h"

#include "client/shim/core/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { FIRST_VIEW_BLOCKS = WIRE_MAX_BLOCKS >> (REGION_VIEWS - 1), FEWEST_BLOCKS = 4096 };

static size_t view_size(unsigned view) { return (size_t)FIRST_VIEW_BLOCKS * WIRE_BLOCK_SIZE << view; }

static unsigned view_of(WireBlock block) {
    unsigned view = 0;
    while (block >= (WireBlock)FIRST_VIEW_BLOCKS << view)
        view++;
    return view;
}

/* Sizing a file above RLIMIT_FSIZE would raise SIGXFSZ. */
static uint32_t blocks_allowed(void) {
    uint64_t blocks = system_limit(RLIMIT_FSIZE) / WIRE_BLOCK_SIZE;
    return blocks < WIRE_MAX_BLOCKS ? (uint32_t)blocks : WIRE_MAX_BLOCKS;
}

static int create_file(uint32_t blocks) {
    int fd = (int)system_call(SYS_memfd_create, WIRE_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && system_call(SYS_ftruncate, fd, (size_t)blocks * WIRE_BLOCK_SIZE) == 0 &&
        system_call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    system_close(fd);
    return -1;
}

/* Asking for the page gets an error where touching it would get SIGBUS. Kernels before 5.14 do not know the advice,
 * and a seccomp filter may forbid it. */
static bool populate(void *block) {
    return system_call(SYS_madvise, block, WIRE_BLOCK_SIZE, MADV_POPULATE_WRITE) == 0 || errno == EINVAL ||
           errno == EPERM;
}

static bool map_first_view(Region *region, int fd) {
    if (!memory_reserve(view_size(0)))
        return false;
    char *view = (char *)system_call(SYS_mmap, NULL, view_size(0), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0L);
    if (view == MAP_FAILED || !populate(view)) {
        memory_unmap(view, view_size(0));
        return false;
    }
    system_call(SYS_madvise, view, view_size(0), MADV_DONTDUMP);
    region->views[0] = view;
    region->header = (WireHeader *)view;
    return true;
}

/* mremap() with an old size of 0 maps the same file again, and needs no descriptor. */
static char *map_view(Region *region, unsigned index) {
    char *view = region->views[index];
    if (view || !memory_reserve(view_size(index)))
        return view;
    char *fresh = (char *)system_call(SYS_mremap, region->header, 0L, view_size(index), MREMAP_MAYMOVE);
    if (fresh != MAP_FAILED && atomic_compare_exchange_strong(&region->views[index], &view, fresh))
        return fresh;
    memory_unmap(fresh, view_size(index));
    return view;
}

/* A limit that cannot be read is 0, which no process's descriptors have. */
static bool limits_allow(uint32_t blocks, WireGap *cause) {
    *cause = !system_limit(RLIMIT_NOFILE) ? WIRE_GAP_REFUSED_SYSTEM_CALL
             : blocks < FEWEST_BLOCKS     ? WIRE_GAP_FILE_SIZE_LIMIT
                                          : WIRE_GAP_DESCRIPTOR_LIMIT;
    return blocks >= FEWEST_BLOCKS && descriptor_limit_allows();
}

static WireGap cause_of(int error) {
    return error == ENOMEM || error == EFAULT ? WIRE_GAP_MEMORY_LIMIT
           : error == EMFILE                  ? WIRE_GAP_DESCRIPTOR_LIMIT
                                              : WIRE_GAP_REFUSED_SYSTEM_CALL;
}

Region *region_create(WireGap *cause) {
    uint32_t blocks = blocks_allowed();
    if (!limits_allow(blocks, cause))
        return NULL;
    Region *region = memory_map(sizeof *region);
    int fd = region ? create_file(blocks) : -1;
    if (fd < 0 || system_call(SYS_flock, fd, LOCK_SH | LOCK_NB) != 0 || !map_first_view(region, fd)) {
        *cause = cause_of(errno);
        system_close(fd);
        if (region)
            region_free(region);
        return NULL;
    }
    region->file = descriptor_keep(fd);
    region->block_limit = blocks;
    region->block_count = 1;
    return region;
}

void region_unshare(Region *region) {
    for (unsigned view = 0; view < REGION_VIEWS; view++)
        if (region->views[view])
            system_call(SYS_mmap, region->views[view], view_size(view), PROT_READ | PROT_WRITE,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
}

void region_free(Region *region) {
    descriptor_close(&region->file);
    descriptor_close(&region->connection);
    for (unsigned view = 0; view < REGION_VIEWS; view++)
        if (region->views[view])
            memory_unmap(region->views[view], view_size(view));
    memory_unmap(region, sizeof *region);
}

WireBlock region_add_block(Region *region) {
    WireBlock block = region->block_count;
    do {
        if (block >= region->block_limit || !map_view(region, view_of(block)))
            return 0;
    } while (!atomic_compare_exchange_weak(&region->block_count, &block, block + 1));
    return populate(region_block(region, block)) ? block : 0;
}

void *region_block(Region *region, WireBlock block) {
    return block && block < region->block_count ? region->views[view_of(block)] + (size_t)block * WIRE_BLOCK_SIZE
                                                : NULL;
}

int region_copy(Region *region) {
    uint32_t blocks = region->block_count;
    int fd = blocks <= blocks_allowed() ? create_file(blocks) : -1;
    long size = (long)blocks * WIRE_BLOCK_SIZE;
    if (fd >= 0 && system_call(SYS_write, fd, region->views[view_of(blocks - 1)], size) == size)
        return fd;
    system_close(fd);
    return -1;
}

void region_note_uncounted_call(Region *region) {
    if (region->header->uncounted_calls++ == 0 && confinement_limits_calls)
        region_note_gap(region, WIRE_GAP_REFUSED_SYSTEM_CALL);
}
