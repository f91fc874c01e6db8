/* What keeps a function from being timed. */
#pragma once

typedef enum {
    OBSTACLE_NONE,
    /* It is only counted. */
    OBSTACLE_NO_ROOM_AT_EXIT,
    OBSTACLE_UNCLEAR_JUMP,
    OBSTACLE_SHARED_CODE,
    OBSTACLE_ODD_STACK,
    /* It is left alone. */
    OBSTACLE_NO_ROOM_AT_ENTRY,
    OBSTACLE_LOOP_AT_ENTRY,
    OBSTACLE_UNKNOWN_INSTRUCTION,
    OBSTACLE_FLAGS,
    OBSTACLE_READS_ITSELF,
    OBSTACLE_NOT_CALLED,
    OBSTACLE_INSIDE_ANOTHER,
    OBSTACLE_USED_BY_PROBES,
    OBSTACLES
} Obstacle;

enum { FIRST_OBSTACLE_TO_COUNTING = OBSTACLE_NO_ROOM_AT_ENTRY };

static inline const char *obstacle_text(Obstacle obstacle) {
    static const char *const texts[OBSTACLES] = {
        [OBSTACLE_NONE] = "",
        [OBSTACLE_NO_ROOM_AT_EXIT] = "one of its exits has no room for a jump",
        [OBSTACLE_UNCLEAR_JUMP] = "it has a jump through a pointer whose targets are unknown, or data among its code",
        [OBSTACLE_SHARED_CODE] = "it goes on in code that belongs to another function",
        [OBSTACLE_ODD_STACK] = "it leaves with another stack than it came with",
        [OBSTACLE_NO_ROOM_AT_ENTRY] = "its entry has no room for a jump",
        [OBSTACLE_LOOP_AT_ENTRY] = "a loop leads back to its first instruction",
        [OBSTACLE_UNKNOWN_INSTRUCTION] = "it has an instruction that the disassembler does not know",
        [OBSTACLE_FLAGS] = "it takes or returns a value in the processor's flags",
        [OBSTACLE_READS_ITSELF] = "its code is read as data",
        [OBSTACLE_NOT_CALLED] = "it is not entered by a call",
        [OBSTACLE_INSIDE_ANOTHER] = "it starts inside another function",
        [OBSTACLE_USED_BY_PROBES] = "the shim calls it itself",
    };
    return (unsigned)obstacle < OBSTACLES ? texts[obstacle] : "";
}
