/* FrameRule: how to get from one place in the code to its caller. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* An address on the stack, counted from one of the two registers as they are at that place. */
typedef struct {
    enum { SLOT_UNKNOWN, SLOT_FROM_SP, SLOT_FROM_BP } base;
    int64_t offset;
} Slot;

typedef enum {
    RULE_NONE,           /* the code has no way out that can be followed */
    RULE_TABLE,          /* from the unwind tables */
    RULE_GO,             /* slots, from Go's table */
    RULE_READ,           /* slots, from reading the code up to its return */
    RULE_GUESSED,        /* slots, from reading it up to what may be a return */
    RULE_SWITCHES_STACK, /* the caller is on another stack, to which only the frame pointer leads */
    RULE_SIGNAL_RETURN,  /* slots, in which the kernel has left the interrupted registers */
    RULE_OUTERMOST,
} RuleKind;

typedef struct {
    RuleKind kind;
    Dwarf_Frame *table;
    Slot return_address;
    Slot frame_pointer; /* the caller's; unknown if that is still in its register */
    Slot stack_pointer; /* only after a signal */
} FrameRule;
