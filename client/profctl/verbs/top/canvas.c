#include "client/profctl/verbs/top/canvas.h"

#include "client/profctl/verbs/top/text.h"

#include <string.h>

void put_line(int y, attr_t style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = text_printable(raw);
    text[text_bytes_within(text, COLS)] = '\0';
    attrset(style);
    mvaddstr(y, 0, text);
    for (int x = text_width(text); x < COLS; x++)
        addch(' ');
}

void put_paragraph(Area *area, attr_t style, const char *raw) {
    g_autofree char *text = text_printable(raw);
    for (const char *at = text; height_of(area) > 0; at += *at == ' ') {
        size_t length = text_bytes_within(at, COLS);
        const char *space = at[length] ? memrchr(at, ' ', length + 1) : NULL;
        length = space && space > at + length / 2 ? (size_t)(space - at) : length;
        put_line(area->top++, style, "%.*s", (int)length, at);
        at += length;
        if (!*at)
            return;
    }
}
