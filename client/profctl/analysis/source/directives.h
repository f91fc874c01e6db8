/* Finds a file's text inside another that names it in #line directives, as an amalgamation or a generated parser does.
 */
#pragma once

/* The lines of `file`, or NULL if no directive in `lines` names it. Both lists end in NULL. A line is empty if it is
 * not there, or if several different texts claim its number. The caller frees the result with g_strfreev(). */
char **directives_extract(char *const *lines, const char *file);
