/* A capture: which of a function's arguments and results the shim keeps as tags of its calls, and how it reads them. */
#pragma once

#include <stdint.h>

enum {
    WIRE_CAPTURE_VALUES = 32,
    WIRE_CAPTURE_LOADS = 8,
    WIRE_CAPTURE_CONSTANTS = 256,
    WIRE_CAPTURE_TEXT = 8192,
    WIRE_NO_REGISTER = UINT8_MAX,
};

/* What a tag says in place of a value. */
#define WIRE_UNREADABLE_TAG "unreadable"
#define WIRE_UNKNOWN_TAG "unknown"

/* Computes a word: the register, or 0, plus offsets[0]; and then for each load, what is at that address plus the next
 * offset. */
typedef struct {
    uint8_t register_number; /* DWARF's */
    uint8_t loads;
    int64_t offsets[WIRE_CAPTURE_LOADS + 1];
} WirePath;

typedef enum {
    WIRE_CAPTURED_UNKNOWN, /* it still makes a tag, which hides a caller's of the same name */
    WIRE_CAPTURED_NUMBER,  /* some bits of the word. The last load reads no byte beyond them. */
    WIRE_CAPTURED_STRING,  /* the word is its address */
} WireCapturedKind;

typedef struct {
    WirePath path;
    uint16_t name; /* where it starts in `text` */
    uint8_t kind, is_result;
    uint8_t format, first_bit, bits;    /* of a number; the first is a WireTagFormat */
    uint16_t first_constant, constants; /* the numbers that have names */
    uint32_t most_bytes;                /* of a string */
} WireCaptured;

typedef struct {
    int64_t number;
    uint16_t name;
} WireConstant;

typedef struct {
    uint16_t value_count, constant_count, text_size;
    WireCaptured values[WIRE_CAPTURE_VALUES];
    WireConstant constants[WIRE_CAPTURE_CONSTANTS];
    char text[WIRE_CAPTURE_TEXT];
} WireCapture;
