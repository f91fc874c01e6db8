#include "client/profctl/verbs/common/counters.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

bool counter_encode(const char *name, WireCounter *counter, GError **error) {
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t encoding = {.attr = &attributes, .size = sizeof encoding};
    int result = pfm_initialize();
    if (result == PFM_SUCCESS)
        result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
    if (result != PFM_SUCCESS)
        return fail_usage(error, "'%s' is no event here (%s); 'profctl events' lists those that are", name,
                          pfm_strerror(result));
    *counter = (WireCounter){.type = attributes.type,
                             .config = attributes.config,
                             .config1 = attributes.bp_addr,
                             .config2 = attributes.bp_len,
                             .skips_user = attributes.exclude_user,
                             .skips_kernel = attributes.exclude_kernel,
                             .takes_stacks = true};
    return g_strlcpy(counter->name, name, sizeof counter->name) < sizeof counter->name ||
           fail_usage(error, "the event's name is too long; it may have %zu bytes", sizeof counter->name - 1);
}

static int try_event(const WireCounter *counter, bool needs_kernel) {
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = counter->type,
                                         .config = counter->config,
                                         .bp_addr = counter->config1,
                                         .bp_len = counter->config2,
                                         .sample_period = 1000000,
                                         .disabled = 1,
                                         .exclude_user = counter->skips_user,
                                         .exclude_kernel = !needs_kernel,
                                         .exclude_hv = 1};
    int fd = perf_event_open(&attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? errno : close(fd);
}

int counter_try(const WireCounter *counter) { return try_event(counter, counter->skips_user); }

static bool is_software(const WireCounter *counter, uint64_t config) {
    return counter->type == PERF_TYPE_SOFTWARE && counter->config == config;
}

/* Cycles that may not be counted in the kernel do not, since its time would go to the next sample outside it. */
static bool measures_time(const WireCounter *counter) {
    return is_software(counter, PERF_COUNT_SW_CPU_CLOCK) || is_software(counter, PERF_COUNT_SW_TASK_CLOCK) ||
           (counter->type == PERF_TYPE_HARDWARE && counter->config == PERF_COUNT_HW_CPU_CYCLES &&
            try_event(counter, true) == 0);
}

/* By name, since that is how queries find it: "faults" does not stand in for "page-faults". */
static bool has_event(const WireSampling *sampling, const char *name) {
    for (uint32_t i = 0; i < sampling->counter_count; i++)
        if (g_str_equal(sampling->counters[i].name, name))
            return true;
    return false;
}

static bool is_available(const char *name, WireCounter *counter) {
    return counter_encode(name, counter, NULL) && counter_try(counter) == 0;
}

static bool add_named(const char *name, WireSampling *sampling, bool *has_own_clock, GError **error) {
    WireCounter counter, clock;
    if (!counter_encode(name, &counter, error))
        return false;
    int refusal = counter_try(&counter);
    /* If all events are forbidden, the daemon will say so, and tracing goes on. */
    if (refusal && is_available("cpu-clock", &clock))
        return fail(error, "%s cannot be sampled here: %s; 'profctl events' lists what can", name,
                    refusal == ENOENT || refusal == EOPNOTSUPP ? "this machine has no such counter"
                                                               : g_strerror(refusal));
    if (is_software(&counter, PERF_COUNT_SW_CONTEXT_SWITCHES))
        return true; /* they are always counted */
    if (measures_time(&counter) && !*has_own_clock) {
        sampling->counters[0] = counter;
        return *has_own_clock = true;
    }
    if (has_event(sampling, name))
        return true;
    if (sampling->counter_count == WIRE_MAX_COUNTERS)
        return fail_usage(error, "too many events; give at most %d", WIRE_MAX_COUNTERS - 1);
    sampling->counters[sampling->counter_count++] = counter;
    return true;
}

/* There "cycles" counts on the large cores only, and would miss all time on the small ones. */
static bool is_hybrid_processor(void) {
    return g_file_test("/sys/bus/event_source/devices/cpu_atom", G_FILE_TEST_EXISTS);
}

bool counters_choose(char **names, WireSampling *sampling, GError **error) {
    sampling->counter_count = 1;
    bool has_cycles = !is_hybrid_processor() && is_available("cycles", &sampling->counters[0]) &&
                      measures_time(&sampling->counters[0]);
    if (!has_cycles && !counter_encode("cpu-clock", &sampling->counters[0], error))
        return false;
    bool has_own_clock = false;
    for (; names && *names; names++)
        if (!add_named(*names, sampling, &has_own_clock, error))
            return false;
    /* These are cheap, because they take no stacks. */
    static const char *const usual[] = {"page-faults", "cycles", "instructions", "cache-misses"};
    for (size_t i = 0; i < G_N_ELEMENTS(usual) && sampling->counter_count < WIRE_MAX_COUNTERS; i++) {
        WireCounter counter;
        if (!is_available(usual[i], &counter) || has_event(sampling, usual[i]))
            continue;
        counter.takes_stacks = false;
        counter.period = is_software(&counter, PERF_COUNT_SW_PAGE_FAULTS) ? WIRE_FAULTS_PER_SAMPLE : 0;
        sampling->counters[sampling->counter_count++] = counter;
    }
    return true;
}
