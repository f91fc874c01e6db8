#include "client/profctl/verbs/common/command.h"
#include "client/profctl/verbs/common/counters.h"
#include "client/profctl/verbs/verbs.h"

#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

static bool print_if_available(const char *name, const char *description) {
    WireCounter counter;
    /* There are thousands of tracepoints, and closing each takes the kernel a while. */
    if (!counter_encode(name, &counter, NULL) || counter.type == PERF_TYPE_TRACEPOINT || counter_try(&counter) != 0)
        return false;
    g_autofree char *lower = g_ascii_strdown(name, -1);
    printf("%-32s  %s\n", lower, description);
    return true;
}

/* An event of the processor's may be usable only with one of its unit masks. */
static unsigned print_event(const pfm_pmu_info_t *pmu, int index) {
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return 0;
    if (pmu->type == PFM_PMU_TYPE_OS_GENERIC) /* each PERF_COUNT_ name has a plainer one too, and describes that */
        return !g_str_has_prefix(event.name, "PERF_COUNT_") && print_if_available(event.name, event.desc);
    g_autofree char *name = g_strconcat(pmu->name, "::", event.name, NULL);
    unsigned count = print_if_available(name, event.desc);
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS || mask.type != PFM_ATTR_UMASK)
            continue;
        g_autofree char *masked = g_strconcat(name, ":", mask.name, NULL);
        count += print_if_available(masked, mask.desc);
    }
    return count;
}

int verb_events(int argc, char **argv, GError **error) {
    Usage usage = {.summary = "Lists the events that this machine lets you sample with 'profctl record --event NAME'.\n"
                              "Each was really opened. Tracepoints are not listed, but can be named as GROUP:EVENT."};
    if (!command_parse(&usage, &argc, &argv, NULL, error))
        return 1;
    if (argc > 1)
        return fail_usage(error, "unexpected '%s'; see 'profctl events --help'", argv[1]);
    WireCounter clock;
    if (!counter_encode("cpu-clock", &clock, error))
        return 1;
    unsigned count = 0;
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present)
            continue;
        for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
            count += print_event(&pmu, index);
    }
    if (count == 0)
        return fail(error,
                    "no event can be opened: %s;"
                    " kernel.perf_event_paranoid must be 2 or less, and no seccomp filter may forbid perf_event_open",
                    g_strerror(counter_try(&clock)));
    return 0;
}
