/* Makes a function's entry jump elsewhere, and keeps the function callable. Pure: the caller maps and protects.
 *
 * The instructions that the jump displaces keep their distances from the entry. So if they are put at the entry's own
 * place in a second mapping of the module's file, a sample in them has the right name and the right unwind rule. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ENTRY_PATCH_BYTES = 5, ENTRY_COPY_BYTES = 192 };

/* Writes within ENTRY_COPY_BYTES at `copy`, which must be within reach of all that the function refers to. Calling that
 * is then calling the function. False if the entry cannot be patched safely. Padding after the function may be read. */
bool entry_patch_copy(const uint8_t *entry, size_t function_size, uint8_t *copy);
bool entry_patch_is_only_a_jump(const uint8_t *entry, size_t function_size);
/* The jump with which a function begins, past an `endbr64` and a short jump, as a probe has; or NULL. */
uint8_t *entry_patch_first_jump(uint8_t *entry);

bool entry_patch_reaches(const uint8_t *from, const void *target);
/* Writes a jump, which is ENTRY_PATCH_BYTES long if that reaches. */
void entry_patch_jump(uint8_t *at, const void *target);
const uint8_t *entry_patch_target(const uint8_t *at); /* of such a jump; NULL if none is there */
