/* Marks the places in a listing that instructions, data, jump tables and exceptions lead to. */
#pragma once

#include "daemon/patching/listing.h"

void targets_mark(Listing *listing);
