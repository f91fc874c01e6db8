#include "client/shim/heap/entry_patch.h"

#include "client/shim/heap/arch/x86_64/decode.h"

enum { JUMP = 0xe9, SHORT_JUMP = 0xeb, INDIRECT = 0xff, THROUGH_POINTER = 0x25, PUSH_POINTER = 0x35 };
enum { MOST_BRANCHES = 3, BRANCHES_FROM = 40 /* beyond the longest that can be displaced, and the way back */ };

typedef struct {
    const uint8_t *entry;
    uint8_t *copy;
    size_t displaced;
    /* A distance of one byte cannot reach the function, so it leads to a jump in the copy. */
    struct {
        size_t distance_at;
        const uint8_t *target;
    } branches[MOST_BRANCHES];
    size_t branch_count;
} Move;

static void put(uint8_t *at, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)at)[i] = (uint8_t)(value >> 8 * i);
}

static bool put_distance(uint8_t *at, const uint8_t *from, const uint8_t *target) {
    intptr_t distance = (intptr_t)((uintptr_t)target - (uintptr_t)from);
    put(at, (uint64_t)distance, 4);
    return distance == (int32_t)distance;
}

bool entry_patch_reaches(const uint8_t *from, const void *target) {
    return put_distance((uint8_t[4]){0}, from + ENTRY_PATCH_BYTES, target);
}

void entry_patch_jump(uint8_t *at, const void *target) {
    if (entry_patch_reaches(at, target)) {
        at[0] = JUMP;
        put_distance(at + 1, at + ENTRY_PATCH_BYTES, target);
    } else {
        put(at, INDIRECT | THROUGH_POINTER << 8, 6);
        put(at + 6, (uintptr_t)target, 8);
    }
}

const uint8_t *entry_patch_target(const uint8_t *at) {
    Decoded one;
    const uint8_t *target = NULL;
    if (!decode_instruction(at, SIZE_MAX, &one) || one.distance_size != 4)
        return NULL;
    if (one.onward == GOES_ELSEWHERE && !one.distance)
        __builtin_memcpy(&target, at + one.size, sizeof target);
    return one.onward == GOES_TO_TARGET ? at + one.size + one.distance : target;
}

uint8_t *entry_patch_first_jump(uint8_t *entry) {
    if (entry[0] == 0xf3 && entry[1] == 0x0f && entry[2] == 0x1e && entry[3] == 0xfa)
        entry += 4;
    if (*entry == SHORT_JUMP)
        entry += 2 + (int8_t)entry[1];
    return *entry == JUMP ? entry : NULL;
}

/* It pushes its old return address, since hooks and exceptions go by that. */
static bool move_call(const uint8_t *code, const Decoded *one, uint8_t *to) {
    enum { PUSH_BYTES = 6, JUMP_BYTES = 6 };
    const uint8_t *end = code + one->size;
    uint8_t *jump = to + PUSH_BYTES;
    put(to, INDIRECT | PUSH_POINTER << 8 | JUMP_BYTES << 16, PUSH_BYTES);
    put(jump, one->onward == CALLS_TARGET ? 0x90 | JUMP << 8 : INDIRECT | THROUGH_POINTER << 8, 2);
    put(jump + JUMP_BYTES, (uintptr_t)end, 8);
    return one->distance_size == 4 && put_distance(jump + 2, jump + JUMP_BYTES, end + one->distance);
}

static bool move_instruction(Move *move, const Decoded *one) {
    const uint8_t *code = move->entry + move->displaced, *target = code + one->size + one->distance;
    uint8_t *to = move->copy + move->displaced;
    if (one->onward == CALLS_TARGET || one->onward == CALLS_POINTER)
        return move_call(code, one, to);
    for (size_t i = 0; i < one->size; i++)
        put(to + i, code[i], 1);
    if (one->distance_size == 1) {
        move->branches[move->branch_count].distance_at = move->displaced + one->distance_at;
        move->branches[move->branch_count++].target = target;
    }
    return one->onward != TRAPS &&
           (one->distance_size != 4 || put_distance(to + one->distance_at, to + one->size, target));
}

/* Each jump stands at its target's own place, unless that is behind or taken. */
static bool extend_branches(const Move *move) {
    size_t free_from = move->displaced + ENTRY_PATCH_BYTES;
    for (size_t i = 0; i < move->branch_count; i++) {
        const uint8_t *target = move->branches[i].target;
        size_t after_branch = move->branches[i].distance_at + 1;
        bool is_last = i + 1 == move->branch_count;
        size_t at = is_last && target >= move->entry + free_from ? (size_t)(target - move->entry) : free_from;
        if (!entry_patch_reaches(move->copy + at, target))
            return false;
        entry_patch_jump(move->copy + at, target);
        move->copy[after_branch - 1] = (uint8_t)(at - after_branch);
        free_from = at + ENTRY_PATCH_BYTES;
    }
    return true;
}

static bool is_padding(const uint8_t *code, size_t size) {
    Decoded one;
    for (size_t at = 0; at < size; at += one.size) {
        if (!decode_instruction(code + at, SIZE_MAX, &one))
            return false;
        const uint8_t *opcode = code + at + one.opcode_at;
        if (*opcode != 0x90 && *opcode != 0xcc && !(one.opcode_at && opcode[-1] == 0x0f && *opcode == 0x1f))
            return false;
    }
    return true;
}

/* A jump to the very entry would go through the patch again, though it may be a loop. A call may. */
static bool branches_into(const uint8_t *entry, size_t function_size, size_t displaced) {
    Decoded one;
    for (size_t at = 0; at < function_size; at += one.size) {
        if (!decode_instruction(entry + at, function_size - at, &one))
            return true;
        size_t target = at + one.size + (size_t)one.distance;
        if (decoded_has_target(&one) && target < displaced && (target || one.onward != CALLS_TARGET))
            return true;
    }
    return false;
}

bool entry_patch_copy(const uint8_t *entry, size_t function_size, uint8_t *copy) {
    Move move = {.entry = entry, .copy = copy};
    Decoded one = {.onward = GOES_ON};
    while (move.displaced < ENTRY_PATCH_BYTES && (one.onward == GOES_ON || one.onward == GOES_ON_OR_TO_TARGET)) {
        if (!decode_instruction(entry + move.displaced, function_size - move.displaced, &one) ||
            !move_instruction(&move, &one))
            return false;
        move.displaced += one.size;
    }
    if (move.displaced < ENTRY_PATCH_BYTES &&
        (move.displaced < function_size || !is_padding(entry + move.displaced, ENTRY_PATCH_BYTES - move.displaced)))
        return false;
    if (branches_into(entry, function_size, move.displaced) || !entry_patch_reaches(copy, entry))
        return false;
    if (one.onward == CALLS_TARGET || one.onward == CALLS_POINTER)
        move.displaced = BRANCHES_FROM;
    else
        entry_patch_jump(copy + move.displaced, entry + move.displaced);
    return extend_branches(&move);
}

bool entry_patch_is_only_a_jump(const uint8_t *entry, size_t function_size) {
    Decoded one;
    return decode_instruction(entry, function_size, &one) && one.onward == GOES_TO_TARGET && one.size == function_size;
}
