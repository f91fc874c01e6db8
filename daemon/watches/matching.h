/* Matching: what /proc says of a process, and whether that makes it one that a watch asks for. */
#pragma once

#include "schema/common/watch.h"

/* The texts are read when they are first needed, and are then empty if they could not be. */
typedef struct {
    uint32_t pid, parent;
    uint64_t start_time;
    char name[16]; /* the kernel's */
    char *executable, *title, *cgroups;
} Candidate;

bool candidate_read(Candidate *candidate, uint32_t pid); /* false if it has ended, or is a thread of the kernel's */
void candidate_clear(Candidate *candidate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Candidate, candidate_clear)

bool candidate_matches(Candidate *candidate, const WireWatch *watch);
/* The name of the systemd service that it is in, or else its own. */
char *candidate_service(Candidate *candidate);
