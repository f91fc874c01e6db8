#include "daemon/symbols/symbol_cache.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without a build ID, each path makes the one file another module. */
static bool open_module(SymbolCache *cache, const struct stat *file, int number, int fd) {
    WireModule module = {
        .stamp = {.inode = file->st_ino,
                  .size = (uint64_t)file->st_size,
                  .modified_ns = (uint64_t)file->st_mtim.tv_sec * 1000000000 + (uint64_t)file->st_mtim.tv_nsec}};
    g_snprintf(module.path, sizeof module.path, "/nowhere/%d", number);
    return symbol_cache_open(cache, &module, fd, 0);
}

Test(symbol_cache, of_too_many_modules_the_latest_are_kept) {
    int fd = open("/bin/true", O_RDONLY | O_CLOEXEC);
    struct stat file;
    cr_assert_eq(fstat(fd, &file), 0);
    /* Of the same size, as the cache's key needs, but of no use for reading symbols. */
    int blank = memfd_create("blank", MFD_CLOEXEC);
    cr_assert_eq(ftruncate(blank, file.st_size), 0);
    SymbolCache *cache = symbol_cache_new();
    for (int i = 0; i < 70; i++)
        cr_assert(open_module(cache, &file, i, fd));
    cr_assert(symbol_cache_expire(cache));
    for (int i = 0; i < 70; i++)
        cr_assert_eq(open_module(cache, &file, i, blank), i >= 6, "module %d", i);
    symbol_cache_free(cache);
    close(blank);
    close(fd);
}
