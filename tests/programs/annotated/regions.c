/* Uses all of profshim.h, as C and as C++. */
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <profshim.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;
static jmp_buf escape;

__attribute__((noinline)) void step(void) { sink = sink + 1; }

PROFSHIM_SKIP __attribute__((noinline)) static ProfshimRegion begin_elsewhere(const char *name) {
    ProfshimRegion region = profshim_region_begin(name);
    sink = sink + 1;
    return region;
}

__attribute__((noinline)) int serve(int id) {
    PROFSHIM_REGION("request");
    char text[64];
    snprintf(text, sizeof text, "/item/%d\n\"caf\xc3\xa9\"", id);
    profshim_tag("path", text);
    profshim_tag_integer("id", id);
    profshim_value("size", id + 0.5);
    for (int i = 0; i < 3; i++) {
        PROFSHIM_REGION("chunk");
        step();
    }
    if (id != 7)
        return 0;
    PROFSHIM_REGION("stall");
    return usleep(30000);
}

__attribute__((noinline)) void jump_out(void) {
    profshim_region_begin("abandoned");
    longjmp(escape, 1);
}

int main(void) {
    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
    profshim_value("third", 0.1);
    profshim_value("third", 0.2);
    profshim_value("third", NAN);
    if (errno != EDOM || fetestexcept(FE_ALL_EXCEPT))
        return 1;
    for (int id = 0; id < 10; id++)
        serve(id);
    char name[16];
    for (int i = 0; i < 4; i++) {
        snprintf(name, sizeof name, "phase %d", i % 2);
        ProfshimRegion region = begin_elsewhere(name);
        step();
        profshim_region_end(region);
        profshim_region_end(region);
    }
    ProfshimRegion outer = profshim_region_begin("outer");
    if (!setjmp(escape))
        jump_out();
    profshim_region_end(outer);
    PROFSHIM_REGION("forked");
    if (fork() == 0) {
        PROFSHIM_REGION("child");
        step();
        _exit(0);
    }
    wait(NULL);
    return 0;
}
