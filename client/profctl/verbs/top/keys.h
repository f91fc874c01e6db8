/* Keys: what each does to the state. */
#pragma once

#include "client/profctl/verbs/top/state.h"

/* Keys that are no characters. */
enum {
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_ENTER,
    PRESS_ESCAPE,
    PRESS_BACKSPACE,
    PRESS_HELP,
};

void keys_press(State *state, gunichar key);
