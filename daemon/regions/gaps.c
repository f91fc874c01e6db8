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
    [WIRE_GAP_HEAP_BAD_SETTING] =
        "a process had a PROFD_HEAP that is neither 1, all nor a number of bytes from 16 to 1024M",
    [WIRE_GAP_HEAP_HAS_THREADS] =
        "a process had started threads before it loaded the shim, so its allocator could not be "
        "patched; link the executable with the shim, or use 'profctl record --heap'",
    [WIRE_GAP_HEAP_SANITIZER] = "a process has a sanitizer's allocator, which is left alone; build it without",
    [WIRE_GAP_HEAP_NO_ALLOCATOR] =
        "the shim could not read the symbols of a process's allocator, as in a static program that was stripped",
    [WIRE_GAP_HEAP_UNMOVABLE_CODE] =
        "a function of a process's allocator has no room for a patch at its entry, or a debugger's breakpoint there",
    [WIRE_GAP_HEAP_UNWRITABLE_CODE] = "a process may not change its code (a sandbox, MemoryDenyWriteExecute or a "
                                      "shadow stack), so its allocator could not be patched",
    [WIRE_GAP_HEAP_NO_MEMORY] = "the shim got no memory to record a process's allocations in; it needs 30 MB of "
                                "address space or more, takes at most a sixteenth of the limit (ulimit -v or -d), and "
                                "gets none in a sandbox that forbids mmap or madvise",
    [WIRE_GAP_HEAP_NO_VARIABLE] = "a program was started without PROFD_HEAP in its environment",
    [WIRE_GAP_HEAP_LEFT_BEHIND] =
        "a process had closed the shim's descriptor when profd started again, so its heap is shown as it was then",
};

static const char *what_is_missing(WireGap cause) {
    return cause >= WIRE_GAP_HEAP_BAD_SETTING ? "allocations" : cause == WIRE_GAP_NO_CLOCK ? "times" : "calls";
}

void gaps_of_region_note(Run *run, uint32_t causes) {
    for (WireGap cause = 0; cause < WIRE_GAP_CAUSES; cause++)
        if (causes & 1U << cause) {
            gaps_note(run, what_is_missing(cause), sentences[cause], 0, GAP_UNTIL_UNKNOWN);
            run->is_incomplete = true;
        }
}
