#include "daemon/clock/perf_rate.h"

#include "schema/common/error.h"

#include <errno.h>
#include <math.h>
#include <perfmon/pfmlib_perf_event.h>
#include <sys/mman.h>

enum { WINDOWS = 21, WINDOW_NS = 400000 };

static int open_task_clock(GError **error) {
    struct perf_event_attr attributes = {.size = sizeof attributes};
    pfm_perf_encode_arg_t encoding = {.attr = &attributes, .size = sizeof encoding};
    int result = pfm_initialize();
    if (result == PFM_SUCCESS)
        result = pfm_get_os_event_encoding("perf::task-clock", PFM_PLM3, PFM_OS_PERF_EVENT, &encoding);
    if (result != PFM_SUCCESS) {
        (void)fail(error, "libpfm4 finds no task-clock event: %s", pfm_strerror(result));
        return -1;
    }
    int fd = perf_event_open(&attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        (void)fail(error, "perf events are forbidden: %s; see kernel.perf_event_paranoid, or the seccomp filter",
                   g_strerror(errno));
    return fd;
}

/* Where the kernel offers it, this is its own conversion: ns = ticks * time_mult >> time_shift. */
static bool read_event_page(int fd, Calibration *calibration) {
    size_t size = (size_t)getpagesize();
    const volatile struct perf_event_mmap_page *page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return false;
    uint32_t sequence, multiplier, shift;
    do {
        sequence = page->lock;
        multiplier = page->cap_user_time ? page->time_mult : 0;
        shift = page->time_shift;
    } while (page->lock != sequence);
    munmap((void *)page, size);
    if (multiplier) /* the kernel knows the rate to a kilohertz */
        *calibration = (Calibration){.source = "perf time_mult",
                                     .ticks_per_second = ldexp(1e9, (int)shift) / multiplier,
                                     .error_ppm = 1 + 1e6 / multiplier};
    return multiplier;
}

static uint64_t read_counter(int fd) {
    uint64_t ns = 0;
    return read(fd, &ns, sizeof ns) == sizeof ns ? ns : 0;
}

static int ascending(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* A window in which the thread lost its core is far off, so the median is taken, and the quartiles give the error. */
static bool count_windows(int fd, Calibration *calibration, GError **error) {
    double rates[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++) {
        uint64_t start_ns = read_counter(fd), start_ticks = wire_ticks(WIRE_CLOCK_TSC), ns, ticks;
        uint64_t deadline = wire_clock_ns(CLOCK_MONOTONIC) + WINDOW_NS;
        do {
            ns = read_counter(fd) - start_ns;
            ticks = wire_ticks(WIRE_CLOCK_TSC) - start_ticks;
        } while (wire_clock_ns(CLOCK_MONOTONIC) < deadline);
        rates[i] = ns ? 1e9 * (double)ticks / (double)ns : 0;
    }
    qsort(rates, WINDOWS, sizeof *rates, ascending);
    double median = rates[WINDOWS / 2];
    if (median == 0)
        return fail(error, "the task-clock event does not count");
    *calibration = (Calibration){.source = "perf task-clock",
                                 .ticks_per_second = median,
                                 .error_ppm = 1e6 * (rates[WINDOWS * 3 / 4] - rates[WINDOWS / 4]) / median};
    return true;
}

bool perf_rate_measure(Calibration *calibration, GError **error) {
    int fd = open_task_clock(error);
    if (fd < 0)
        return false;
    bool is_measured = read_event_page(fd, calibration) || count_windows(fd, calibration, error);
    close(fd);
    return is_measured;
}
