/* Fits sentences to the width of a terminal. Files and pipes get each on one line. */
#pragma once

#include <stdio.h>

size_t terminal_width(FILE *output); /* in characters; 0 if it is no terminal */

/* A copy of valid UTF-8 with lines of at most `width`, unless that is 0. Later lines start with `indent` spaces. It
 * breaks only at spaces, and not inside 'a command in quotes' that fits a line, so that one can be copied. */
char *terminal_wrap(const char *text, size_t width, size_t indent);

/* Prints it wrapped, with a line end. */
void terminal_print(FILE *output, const char *text, size_t indent);
