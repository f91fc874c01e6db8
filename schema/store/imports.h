/* Stores what only an imported run has: where it is from, and totals in a unit that is not time. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

void imports_write(Database *database, const Run *run); /* once, when its parts have ids */
