/* Images: the files that sampled processes have mapped, each opened once, with its unwind tables.
 * One thread at a time; but `module` and `fd` of an Image never change, and any thread may read them. */
#pragma once

#include "daemon/perf/record.h"
#include "schema/wire/region.h"

#include <elfutils/libdw.h>
#include <glib.h>

typedef struct {
    WireModule module;
    int fd; /* -1 if the file that was mapped is not to be had */
    bool is_libc;

    Elf *elf;
    Dwarf *dwarf; /* only if .eh_frame falls short */
    bool has_tried_dwarf;
    Dwarf_CFI *frames;
    GHashTable *rules; /* Dwarf_Frame by address */
    uint64_t entry_point;
} Image;

typedef struct Images Images;

Images *images_new(void);
void images_free(Images *images);

/* NULL for memory that is no file, such as a JIT compiler's. An Image lasts as long as the Images. */
Image *images_open(Images *images, uint32_t pid, const Mapping *mapping);

/* From the process's addresses in this mapping to the ELF file's. */
uint64_t image_bias(const Image *image, const Mapping *mapping);
/* How to find the caller from `address`, or NULL. It lasts until the next call. */
Dwarf_Frame *image_rule(Image *image, uint64_t address);
