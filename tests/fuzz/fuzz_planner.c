#include "tests/fuzz/trials.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    planner_trial(bytes, size);
    return 0;
}
