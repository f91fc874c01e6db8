/* Foreign: knows the files that people may try to import, but that must first be turned into something else. */
#pragma once

#include <glib.h>

/* What the file is and what to do, to follow "FILE is". NULL for any other file. Its first few kilobytes suffice. */
const char *foreign_advice(const GString *bytes);
