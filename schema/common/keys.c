#include "schema/common/keys.h"

#include <stdint.h>
#include <sys/random.h>

bool keys_make(WireKey *key) {
    uint8_t *letters = (uint8_t *)key;
    if (getrandom(letters, sizeof *key, 0) != sizeof *key)
        return false;
    for (size_t i = 0; i < sizeof *key; i++)
        letters[i] = "0123456789abcdef"[letters[i] % 16];
    return true;
}
