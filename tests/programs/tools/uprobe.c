/* Runs a command with a uprobe at one function's entry and return, which only count. It needs root. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_probe(const char *path, unsigned long offset, int is_return) {
    unsigned type = 0;
    FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
    if (!file || fscanf(file, "%u", &type) != 1) // NOLINT(cert-err34-c)
        return -1;
    fclose(file);
    struct perf_event_attr probe = {.type = type,
                                    .size = sizeof probe,
                                    .config = (uint64_t)is_return,
                                    .config1 = (uintptr_t)path,
                                    .config2 = offset};
    return (int)syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0);
}

/* usage: uprobe OFFSET PROGRAM [ARGUMENT...]. The descriptors stay open, and so the probes stay, across the exec. */
int main(int count, char **words) {
    if (count < 3 || open_probe(words[2], strtoul(words[1], NULL, 16), 0) < 0 ||
        open_probe(words[2], strtoul(words[1], NULL, 16), 1) < 0) {
        perror("uprobe");
        return 1;
    }
    execv(words[2], words + 2);
    return 1;
}
