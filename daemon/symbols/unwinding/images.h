/* Images: the files that sampled processes have mapped, each opened once, with its unwind tables.
 * One thread at a time; but `module`, `fd` and `plan` of an Image never change, and any thread may read them. */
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
    WireModule module;
    int fd; /* -1 if the file that was mapped is not to be had */
    bool is_libc;
    WirePlan *plan; /* NULL unless it holds the stubs of a traced module */

    Elf *elf;
    FrameRules *rules; /* NULL if it is no ELF file, or is not to be had */
    bool is_32_bit, is_vdso;
} Image;

typedef struct Images Images;

Images *images_new(void);
void images_free(Images *images);

/* NULL for memory that is no file, such as a JIT compiler's. An Image lasts as long as the Images. */
Image *images_open(Images *images, uint32_t pid, const Mapping *mapping);

/* From the process's addresses in this mapping to the ELF file's. */
uint64_t image_bias(const Image *image, const Mapping *mapping);
