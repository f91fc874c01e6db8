/* Draft: a plan while it is being written. */
#pragma once

#include "schema/wire/plan.h"

#include <glib.h>

typedef struct {
    GByteArray *bytes; /* the file so far */
    GArray *functions, *patches, *relocations, *places, *pieces, *tail_callees;
} Draft;

static inline uint32_t draft_offset(const Draft *draft) { return draft->bytes->len; }

static inline void draft_add(Draft *draft, const void *bytes, size_t size) {
    g_byte_array_append(draft->bytes, bytes, (guint)size);
}

#define DRAFT_ADD(draft, ...) draft_add(draft, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void draft_add_32(Draft *draft, int64_t number) {
    draft_add(draft, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static inline void draft_set_32(Draft *draft, uint32_t offset, int64_t number) {
    memcpy(draft->bytes->data + offset, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static inline void draft_align(Draft *draft, uint32_t unit, uint8_t filler) {
    while (draft_offset(draft) % unit)
        DRAFT_ADD(draft, filler);
}

static inline void draft_relocate(Draft *draft, uint32_t offset, WireRelocationKind kind, int64_t addend) {
    g_array_append_vals(draft->relocations, &(WireRelocation){offset, kind, addend}, 1);
}

static inline void draft_add_relocated(Draft *draft, WireRelocationKind kind, int64_t addend) {
    draft_relocate(draft, draft_offset(draft), kind, addend);
    draft_add(draft, &(uint64_t){0}, wire_relocation_size(kind));
}
