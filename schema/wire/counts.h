/* Where a slot of a thread's table of counted calls has its fields, for the hooks' assembly and for the stubs that
 * profd writes. Each counts from the slot's place in the table, which has one slot's room for its head. */
#pragma once

#define COUNT_SLOT_BITS 6
#define COUNT_HOOK 64
#define COUNT_SITE 72
#define COUNT_FUNCTION 80
#define COUNT_COUNTER 88
#define COUNT_SP 96
#define COUNT_CALLER_SLOT 104
#define COUNT_RETURNS_TO_CALLER 112
