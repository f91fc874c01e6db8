/* Where block_callbacks.S finds the fields that it uses. callbacks.c checks each against its struct. */
#pragma once

#define CURSOR_LAST_BLOCKS 0
#define CURSOR_LAST_MASK 8
#define CURSOR_LINKS 16

#define LINKS_MASK 0
#define LINKS_FIRST 64

#define LINK_FROM 0
#define LINK_TO 8
#define LINK_COUNT 16
#define LINK_JUMP 24
#define LINK_SIZE 32
#define LINK_MIXER 0x3c6ef372
#define LINK_SHIFT 24

#define JUMP_LOOP 0
#define LOOP_STAY_SP 0
#define LOOP_JUMPS_BACK 8
