#include "client/shim/descriptor.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { LOWEST_LIMIT = 64, HIGHEST = 1024 /* a higher number would only make each fork copy more */, HEADROOM = 16 };

bool descriptor_limit_allows(void) { return system_limit(RLIMIT_NOFILE) >= LOWEST_LIMIT; }

static int first_number(void) {
    uint64_t limit = system_limit(RLIMIT_NOFILE);
    return (int)(limit < HIGHEST ? limit : HIGHEST) - HEADROOM;
}

int descriptor_inheritable_number(void) { return descriptor_limit_allows() ? first_number() - 1 : -1; }

Descriptor descriptor_keep(int fd) {
    int high = (int)system_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, first_number());
    system_close(fd);
    struct stat status = {0};
    if (high < 0 || system_call(SYS_fstat, high, &status) != 0)
        return (Descriptor){0};
    return (Descriptor){.fd = high, .device = status.st_dev, .inode = status.st_ino};
}

int descriptor_get(const Descriptor *descriptor) {
    struct stat status = {0};
    bool ours = descriptor->inode && system_call(SYS_fstat, descriptor->fd, &status) == 0 &&
                status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
    return ours ? descriptor->fd : -1;
}

void descriptor_close(Descriptor *descriptor) {
    system_close(descriptor_get(descriptor));
    *descriptor = (Descriptor){0};
}
