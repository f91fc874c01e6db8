/* Interval rows: the view of that name, worked out in C, which is many times faster than the file's own SQL. */
#pragma once

#include "schema/store/database.h"

/* Every connection has these, for the packed figures of figures.h:
 *   unpacked(PACKED)    a table of subject, subject_id, the view's figures and inline_shift_ns, for all subjects
 *   sum_packed(PACKED)  an aggregate that gives packed figures
 *   moved(PACKED, ...)  see figures_move_ids() */
void interval_rows_add_functions(Database *database);
/* Hides the view, and those that rest on it, behind temporary ones. `id` is SQL for the subject_id to show, in which
 * d.subject and d.subject_id may stand. */
void interval_rows_speed_up(Database *database, const char *id);
