/* An ELF file's sections, by name and by address. What these return lasts as long as the Elf. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Empty if `offset` lies beyond them. */
static inline Bytes bytes_from(Bytes bytes, uint64_t offset) {
    return offset < bytes.size ? (Bytes){bytes.data + offset, bytes.size - offset} : (Bytes){0};
}

/* A little-endian number of up to 8 bytes, or 0 if it does not lie wholly within them. */
static inline uint64_t bytes_number(Bytes bytes, uint64_t offset, size_t width) {
    uint64_t number = 0;
    if (offset < bytes.size && width <= bytes.size - offset)
        memcpy(&number, bytes.data + offset, width);
    return number;
}

/* The next section after `after`, or the first, whose name starts with `prefix`. */
Elf_Scn *sections_next(Elf *elf, const char *prefix, Elf_Scn *after, GElf_Shdr *header);
Elf_Scn *sections_named(Elf *elf, const char *name, GElf_Shdr *header);
Elf_Scn *sections_around(Elf *elf, uint64_t address, GElf_Shdr *header);
Bytes section_bytes(Elf_Scn *section); /* accepts NULL */

static inline unsigned elf_word_size(Elf *elf) { return gelf_getclass(elf) == ELFCLASS32 ? 4 : 8; }
