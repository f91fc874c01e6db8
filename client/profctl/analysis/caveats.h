/* Caveats: what a run has left out, lost or estimated, whatever is asked of it. */
#pragma once

#include "schema/store/database.h"

/* Appends each after "; ". Some are true only of the totals of the whole run. */
void caveats_add(Database *database, int64_t run, bool shows_whole_totals, GString *remarks);
/* Prints those that the user can mend, a line each. */
void caveats_warn(Database *database, int64_t run);
sqlite3_stmt *caveats_warnings(Database *database, int64_t run); /* the same as rows */

void caveats_add_gaps(Database *database, int64_t run, GString *remarks);   /* only what is missing, and why */
void caveats_tell_gaps(Database *database, int64_t run);                    /* prints those, if there are any */
void caveats_add_import(Database *database, int64_t run, GString *remarks); /* only what an imported run lacks */
