/* A capture: which of a function's arguments and results the shim keeps as tags of its calls, and how it reads them. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t count;
} WireCapture;
