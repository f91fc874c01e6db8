#include "schema/store/file_system.h"

#include <glib.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/vfs.h>

/* Not in every linux/magic.h. */
#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

bool file_system_is_remote(const char *path) {
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC,   ZFS_MAGIC,
                                     BCACHEFS_MAGIC,   F2FS_SUPER_MAGIC,      NILFS_SUPER_MAGIC,   TMPFS_MAGIC,
                                     RAMFS_MAGIC,      OVERLAYFS_SUPER_MAGIC, ECRYPTFS_SUPER_MAGIC};
    struct statfs status;
    if (statfs(path, &status) != 0)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(local); i++)
        if ((uint32_t)status.f_type == local[i])
            return false;
    return true;
}
