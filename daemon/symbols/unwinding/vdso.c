#include "daemon/symbols/unwinding/vdso.h"

#include <elf.h>
#include <glib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGEST_VDSO = 1 << 20 };

static int file_of(const void *bytes, size_t size) {
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, bytes, size) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

int vdso_copy(uint32_t pid, const Mapping *mapping) {
    if (!vdso_is_32_bit(mapping)) { /* then it is the same as ours, whose section headers come last */
        const Elf64_Ehdr *own = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
        return own ? file_of(own, own->e_shoff + (size_t)own->e_shnum * own->e_shentsize) : -1;
    }
    size_t room = MIN(mapping->size, LARGEST_VDSO);
    g_autofree char *bytes = g_malloc(room);
    ssize_t size = process_vm_readv((pid_t)pid, &(struct iovec){bytes, room}, 1,
                                    &(struct iovec){(void *)mapping->start, room}, 1, 0);
    return size > SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0 ? file_of(bytes, (size_t)size) : -1;
}
