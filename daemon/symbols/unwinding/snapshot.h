/* Snapshot: a thread in user space, which is all that unwinding needs besides its address space. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* DWARF's numbers on x86-64, also for a 32-bit thread. */
enum { REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_IP = 16, REGISTER_COUNT };

typedef struct {
    uint64_t registers[REGISTER_COUNT];
    const unsigned char *stack; /* a copy, from the stack pointer up */
    size_t stack_size;
    /* Optional: the return addresses that following the frame pointer gives, innermost first. */
    const uint64_t *chain;
    size_t chain_length;
} Snapshot;

/* Reads a word of `size` bytes from the copy, or a frame pointer or return address beyond it from the chain.
 * Such a frame pointer is a stand-in, and is good only for reading the next two. */
bool snapshot_read(const Snapshot *snapshot, uint64_t address, unsigned size, uint64_t *word);
