/* Images: the files that sampled processes have mapped, each opened once, with its unwind tables.
 * One thread at a time; but the first group of an Image's fields never changes, and any thread may read them, and take
 * or drop a reference. */
#pragma once

#include "daemon/symbols/unwinding/frame_rules.h"
#include "schema/wire/plan.h"

#include <glib.h>

typedef struct {
    uint64_t start, size, file_offset, inode;
    const char *path;
} Mapping;

/* From a line of /proc/PID/maps, which the path then points into. */
bool mapping_parse(const char *line, Mapping *mapping, char permissions[5]);

typedef struct {
    uint64_t serial; /* no other Image has ever had it, unlike its address */
    WireModule module;
    int fd;         /* -1 if the file that was mapped is not to be had */
    WirePlan *plan; /* NULL unless it holds the stubs of a traced module */

    Elf *elf;
    FrameRules *rules; /* NULL if it is no ELF file, or is not to be had */
    bool is_32_bit, is_vdso;

    int more_references; /* than one; atomic */
    uint64_t used_at_ns; /* 0 if that was since the last images_expire() */
} Image;

/* Both accept NULL. */
void image_ref(const Image *image);
void image_unref(const Image *image);

typedef struct Images Images;

Images *images_new(void);
void images_free(Images *images);

/* NULL for memory that is no file, such as a JIT compiler's. Take a reference to keep it past the next call. */
Image *images_open(Images *images, uint32_t pid, const Mapping *mapping);
/* Closes the files that nothing has referred to for a while, and forgets old unwind rules. Call it with each batch.
 */
void images_expire(Images *images, uint64_t now_ns);

/* From the process's addresses in this mapping to the ELF file's. */
uint64_t image_bias(const Image *image, const Mapping *mapping);
