#include "daemon/sampling/stopper.h"

#include <criterion/criterion.h>

static int stops;

static void count_stop(Source *source) {
    (void)source;
    stops++;
}

Test(stopper, it_stops_a_source_until_the_owner_has_let_go_of_that) {
    Source source = {.stop = count_stop};
    Stopper *owners = stopper_new(&source), *loops = stopper_ref(owners);
    stopper_stop(loops);
    cr_assert_eq(stops, 1);
    stopper_forget_source(owners);
    stopper_unref(owners);
    stopper_stop(loops);
    cr_assert_eq(stops, 1);
    stopper_unref(loops);
}
