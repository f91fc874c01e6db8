/* The wrappers that stand before an allocator's functions, one for each way of taking arguments. */
#pragma once

typedef enum {
    WRAP_MALLOC,   /* (size, ...) */
    WRAP_MEMALIGN, /* (alignment, size) */
    WRAP_CALLOC,
    WRAP_POSIX_MEMALIGN,
    WRAP_REALLOC, /* (block, size, ...) */
    WRAP_REALLOCARRAY,
    WRAP_XALLOCX,
    WRAP_FREE, /* (block, ...) */
    WRAP_MMAP,
    WRAP_MREMAP,
    WRAP_MUNMAP,
    WRAP_KINDS
} WrapperKind;

extern void (*const heap_wrappers[WRAP_KINDS])(void);
