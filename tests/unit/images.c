#include "daemon/sampling/batch.h"

#include <criterion/criterion.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECOND_NS UINT64_C(1000000000)

static int open_files(void) {
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    int count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

/* Each number makes this program's own file another module, at another address. */
static Place map_module(AddressSpace *space, Images *images, unsigned number) {
    struct stat file;
    cr_assert_eq(stat("/proc/self/exe", &file), 0);
    g_autofree char *path = g_strdup_printf("/nowhere/%u", number);
    Mapping mapping = {.start = 4096 * (number + UINT64_C(1)), .size = 4096, .inode = file.st_ino, .path = path};
    address_space_map(space, images, (uint32_t)getpid(), &mapping);
    Place place;
    cr_assert(address_space_find(space, mapping.start, &place, &(Image *){NULL}));
    return place;
}

Test(images, a_file_is_closed_ten_seconds_after_its_last_process_and_sample_have_gone) {
    int before = open_files();
    Images *images = images_new();
    AddressSpace *parent = address_space_new(NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    for (unsigned i = 0; i < 3; i++)
        g_array_append_vals(places, (Place[]){map_module(parent, images, i)}, i == 0);
    AddressSpace *child = address_space_new(parent);
    RawStack *sample = raw_stack_new(places, true);
    address_space_free(parent);
    images_expire(images, 100 * SECOND_NS);
    images_expire(images, 200 * SECOND_NS);
    address_space_free(child);
    images_expire(images, 209 * SECOND_NS);
    cr_assert_eq(open_files() - before, 3);
    images_expire(images, 210 * SECOND_NS);
    cr_assert_eq(open_files() - before, 1);
    images_free(images);
    cr_assert_str_eq(sample->places[0].image->module.path, "/nowhere/0");
    raw_stack_unref(sample);
    cr_assert_eq(open_files() - before, 0);
}

Test(images, three_thousand_modules_in_turn_are_all_opened_within_a_small_limit_on_open_files) {
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}), 0);
    Images *images = images_new();
    for (unsigned i = 0; i < 3000; i++) {
        AddressSpace *space = address_space_new(NULL);
        cr_assert_geq(map_module(space, images, i).image->fd, 0, "module %u", i);
        address_space_free(space);
        if (i % 50 == 0)
            images_expire(images, SECOND_NS + i);
    }
    images_free(images);
}
