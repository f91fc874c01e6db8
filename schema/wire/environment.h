/* How the shim, profd and profctl find each other. */
#pragma once

#include <stddef.h>

#define WIRE_RUN_VARIABLE "PROFD_RUN"       /* set by `profctl record`: a WireUuid as 32 hexadecimal digits */
#define WIRE_CLOCK_VARIABLE "PROFD_CLOCK"   /* "monotonic" keeps a program off the TSC */
#define WIRE_MODES_VARIABLE "PROFD_MODES"   /* set by `profctl record`: '0' plus the WIRE_MODE_ values */
#define WIRE_TAGS_VARIABLE "PROFD_TAGS"     /* NAME=VALUE, with commas between */
#define WIRE_KEY_VARIABLE "PROFD_KEY"       /* set by `profctl record`: a WireKey */
#define WIRE_TIMERS_VARIABLE "PROFD_TIMERS" /* set by `profctl record`: an offer, as in timers.h */
#define WIRE_SOCKET_VARIABLE "PROFD_SOCKET"
#define WIRE_SHIM_NAME "libprofshim.so.1"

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

/* The first of these that is set has the process's MPI rank. */
static const char *const wire_rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};

enum { WIRE_RANK_VARIABLES = sizeof wire_rank_variables / sizeof *wire_rank_variables };

/* One more than the rank, or 0 if the text is none. */
static inline unsigned wire_parse_rank(const char *text) {
    unsigned rank = 0, digits = 0;
    for (; text && text[digits] >= '0' && text[digits] <= '9' && digits < 9; digits++)
        rank = 10 * rank + (unsigned)(text[digits] - '0');
    return digits && !text[digits] ? rank + 1 : 0;
}
