/* Makes the keys of keyed sockets. */
#pragma once

#include "schema/wire/key.h"

#include <stdbool.h>

bool keys_make(WireKey *key); /* sets errno if it fails */
