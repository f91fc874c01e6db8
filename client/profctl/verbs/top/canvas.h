/* Canvas: puts lines of text on the open terminal. */
#pragma once

#include "client/profctl/verbs/top/terminal.h"

#include <curses.h>

#define ACCENT COLOR_PAIR(COLOUR_ACCENT)
#define WARNING (COLOR_PAIR(COLOUR_WARNING) | A_BOLD)

/* The lines that are still free: from `top` up to `bottom`. */
typedef struct {
    int top, bottom;
} Area;

static inline int height_of(const Area *area) { return area->bottom - area->top; }

/* All text reaches the terminal through here. It fills the line, and never wraps. */
G_GNUC_PRINTF(3, 4) void put_line(int y, attr_t style, const char *format, ...);
/* Takes as many lines from the area as it needs, and breaks at spaces where it can. */
void put_paragraph(Area *area, attr_t style, const char *raw);
