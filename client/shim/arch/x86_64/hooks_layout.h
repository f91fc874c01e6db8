/* Where the hooks' assembly finds the fields that it uses. hooks_layout.c checks each against its struct. */
#pragma once

/* How to learn which vector registers need keeping: XINUSE says which are in use, and XCR0 which there are. */
#define QUERY_NONE 1
#define QUERY_XCR0 2
#define QUERY_XINUSE 3

#define DOOR_GATE 0
#define DOOR_GATE_PAUSED 3
#define DOOR_PAUSED_EXITS 16

#define HEADER_ORDERS 2944
#define ORDERS_PAUSE_BYTE 5
#define ORDERS_PAUSE_BIT 0x80
