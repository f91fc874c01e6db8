/* How the shim, profd and profctl find each other. */
#pragma once

#include <stddef.h>

#define WIRE_RUN_VARIABLE "PROFD_RUN"     /* set by `profctl record`: a WireUuid as 32 hexadecimal digits */
#define WIRE_CLOCK_VARIABLE "PROFD_CLOCK" /* "monotonic" keeps a program off the TSC */
#define WIRE_MODES_VARIABLE "PROFD_MODES" /* set by `profctl record`: '0' plus the WIRE_MODE_ values */
#define WIRE_SOCKET_VARIABLE "PROFD_SOCKET"

/* The socket is the value of the first of these variables that is not empty, followed by the suffix. */
static const struct {
    const char *variable, *suffix;
} wire_socket_places[] = {
    {WIRE_SOCKET_VARIABLE, ""},
    {"XDG_RUNTIME_DIR", "/profd/profd.sock"},
    {"XDG_CACHE_HOME", "/profd/profd.sock"},
    {"HOME", "/.cache/profd/profd.sock"},
};

enum { WIRE_SOCKET_PLACES = sizeof wire_socket_places / sizeof *wire_socket_places };
