/* Where hooks_x86_64.S finds the fields that it uses. hooks.c checks each against its struct. */
#pragma once

#define PROCESS_IS_PAUSED 8

#define GATE_PAUSED 3

/* How to learn which vector registers need keeping: XINUSE says which are in use, and XCR0 which there are. */
#define QUERY_NONE 1
#define QUERY_XCR0 2
#define QUERY_XINUSE 3

#define DOOR_GATE 0
#define DOOR_LANE 8

#define LANE_WIRE 0
#define LANE_TOP 8
#define LANE_SHORTCUTS 16
#define LANE_SHORTCUT_MASK 24

#define SHARED_POSITION 0
#define SHARED_IN_HOOK 7
#define SHARED_COUNTDOWN 16

#define SHORTCUT_FUNCTION 0
#define SHORTCUT_SITE 8
#define SHORTCUT_HOOK 16
#define SHORTCUT_PARENT_ID 24
#define SHORTCUT_EXIT_OFFSET 28
#define SHORTCUT_DROP 32
#define SHORTCUT_POSITION 40
#define SHORTCUT_CALLS 48
#define SHORTCUT_NODE 56
#define SHORTCUT_SIZE_BITS 6

#define FRAME_NODE 0
#define FRAME_SP 8
#define FRAME_POSITION 16
#define FRAME_COUNTED_FUNCTION 24
#define FRAME_EXIT_SP 32
#define FRAME_SIZE 64
