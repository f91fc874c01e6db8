/* A library to preload, which makes every file system look like NFS. */
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char *path, struct statfs *status) {
    int result = (int)syscall(SYS_statfs, path, status);
    status->f_type = NFS_SUPER_MAGIC;
    return result;
}
