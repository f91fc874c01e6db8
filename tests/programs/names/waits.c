/* Makes its first call of LATE once it has said that it runs and the file `go` exists. */
#include "../cases/case.h"

#include <fcntl.h>
#include <unistd.h>

#ifndef LATE
#define LATE late
#endif

static volatile int work;

OUTLINED void LATE(void) { work++; }

int main(void) {
    close(creat("running", 0600));
    while (access("go", F_OK) != 0)
        usleep(1000);
    LATE();
}
