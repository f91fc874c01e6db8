/* AddressSpace: where one sampled process has its code. One thread at a time. */
#pragma once

#include "daemon/symbols/unwinding/images.h"

/* A place in the code. Without an image the address is the process's own: the kernel's, or a JIT compiler's. */
typedef struct {
    const Image *image;
    uint64_t address;
} Place;

typedef struct AddressSpace AddressSpace;

AddressSpace *address_space_new(const AddressSpace *forked_from); /* which may be NULL */
void address_space_free(AddressSpace *space);

/* Replaces whatever was mapped there. */
void address_space_map(AddressSpace *space, Images *images, uint32_t pid, const Mapping *mapping);
void address_space_read_maps(AddressSpace *space, Images *images, uint32_t pid, uint32_t tid);

unsigned address_space_word_size(const AddressSpace *space); /* 4 in a 32-bit process, else 8 */
/* False if no code is mapped there. `image` gets the same as the place, to unwind with. */
bool address_space_find(const AddressSpace *space, uint64_t address, Place *place, Image **image);
/* The address in a module that a place in a stub stands in for, or 0. `is_probe` is false in a moved instruction. */
uint64_t address_space_leave_stub(const AddressSpace *space, Place stub, bool *is_probe);
