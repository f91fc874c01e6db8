#include "schema/wire/meters.h"

#include <criterion/criterion.h>

Test(buckets, they_follow_each_other_without_a_gap_and_none_is_wider_than_a_sixteenth) {
    for (uint32_t bucket = 1; bucket < WIRE_BUCKETS; bucket++) {
        uint64_t start = wire_bucket_start(bucket), before = wire_bucket_start(bucket - 1);
        cr_assert_eq(wire_bucket(start), bucket);
        cr_assert_eq(wire_bucket(start - 1), bucket - 1);
        cr_assert(start - before == 1 || start - before <= before / 16);
    }
    cr_assert_eq(wire_bucket(UINT64_MAX), WIRE_BUCKETS - 1);
}
