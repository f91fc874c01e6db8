#include "daemon/regions/gaps.h"

#include "schema/model/gaps.h"

static const char *const sentences[WIRE_GAP_CAUSES] = {
    [WIRE_GAP_FILE_SIZE_LIMIT] =
        "a process's limit on file size (ulimit -f) kept the shim from counting, since it needs 16 MiB",
    [WIRE_GAP_DESCRIPTOR_LIMIT] =
        "a process's limit on open files (ulimit -n) kept the shim from counting, since it needs 64, "
        "with a few of them free",
    [WIRE_GAP_MEMORY_LIMIT] =
        "a process's limit on memory (ulimit -v or -d) kept the shim from counting, since it takes "
        "at most a sixteenth of that limit",
    [WIRE_GAP_REFUSED_SYSTEM_CALL] = "a process's sandbox (seccomp) kept the shim from counting, by forbidding a "
                                     "system call that it needs",
    [WIRE_GAP_OLD_GLIBC] = "a program with hooks ran on a glibc older than 2.35, where the shim cannot count",
    [WIRE_GAP_CUT_OFF] =
        "a process could not reach profd, since it had closed its descriptors and had a network of its own, "
        "as well as another root folder or user",
    [WIRE_GAP_NO_CLOCK] = "a process turned its clock off (strict seccomp or PR_SET_TSC), so its later calls were "
                          "counted but not timed",
    [WIRE_GAP_OLD_SHIM] = "a program has an older libprofshim, whose counts this profd cannot read; relink it",
    [WIRE_GAP_NO_TRACER] =
        "a process could not ask for its probes, as when it has a network of its own, so it was only sampled",
    [WIRE_GAP_UNTRACED_PROGRAM] = "a program was started without profd's environment variables, so it was only sampled",
};

void gaps_of_region_note(Run *run, uint32_t causes) {
    for (WireGap cause = 0; cause < WIRE_GAP_CAUSES; cause++)
        if (causes & 1U << cause) {
            gaps_note(run, cause == WIRE_GAP_NO_CLOCK ? "times" : "calls", sentences[cause], 0, GAP_UNTIL_UNKNOWN);
            run->is_incomplete = true;
        }
}
