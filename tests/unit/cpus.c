#include "daemon/sampling/perf/cpus.h"

#include <criterion/criterion.h>

Test(cpus, a_list_may_have_ranges_single_cores_and_holes) {
    static const int expected[] = {0, 1, 2, 5, 286, 287};
    g_autoptr(GArray) cpus = cpus_parse("0-2,5,286-287\n");
    cr_assert_eq(cpus->len, G_N_ELEMENTS(expected));
    cr_assert_arr_eq(cpus->data, expected, sizeof expected);
}
