#include "tests/fuzz/trials.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    import_trial(bytes, size);
    return 0;
}
