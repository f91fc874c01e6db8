/* Reaches one sleep through several regions, and then ends a region while it is paused. */
#include <profshim.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile int sink;

KEEP void fetch(void) { sink = usleep(100000); }
KEEP void later(void) { sink++; }

KEEP void request(const char *kind) {
    PROFSHIM_REGION(kind);
    fetch();
}

KEEP void from_cache(void) { request("cached"); }

int main(void) {
    from_cache();
    request("first");
    request("second");
    ProfshimRegion setup = profshim_region_begin("setup");
    profshim_tag("user", "someone");
    profshim_pause();
    profshim_region_end(setup);
    profshim_resume();
    later();
}
