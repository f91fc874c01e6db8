#include "client/profctl/verbs/top/terminal.h"

#include "client/profctl/verbs/top/keys.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 50, CONTROL_L = 'L' - '@', ESCAPE = 0x1b, DELETE = 0x7f };

static SCREEN *screen;
static sigset_t usual_mask;
static volatile sig_atomic_t ending_signal;

bool terminal_check(GError **error) {
    if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO))
        return fail(error, "standard %s is not a terminal; in a script or a pipe, use 'profctl query top functions'",
                    isatty(STDOUT_FILENO) ? "input" : "output");
    const char *name = g_getenv("TERM");
    if (!name || !*name)
        return fail(error, "TERM is not set; set it to the terminal's type, such as xterm");
    int found;
    if (setupterm(name, STDOUT_FILENO, &found) != OK)
        return fail(error, "the terminal type '%s' is unknown here; set TERM to another, such as xterm", name);
    bool can_move = tigetstr("cup");
    del_curterm(cur_term);
    return can_move ||
           fail(error, "the terminal type '%s' cannot move its cursor; set TERM to another, such as xterm", name);
}

static void note_ending(int number) { ending_signal = number; }

/* They arrive only within ppoll(), so none is missed just before it. ncurses handles SIGWINCH and SIGTSTP itself. */
static void take_signals(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGWINCH);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        sigaddset(&held, endings[i]);
        sigaction(endings[i], &(struct sigaction){.sa_handler = note_ending}, NULL);
    }
    sigprocmask(SIG_BLOCK, &held, &usual_mask);
}

bool terminal_open(GError **error) {
    take_signals();
    if (!(screen = newterm(NULL, stdout, stdin)))
        return fail(error, "cannot set up the terminal; set TERM to another type, such as xterm");
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    if (!g_getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    const char *no_colour = g_getenv("NO_COLOR");
    if (!(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK) {
        init_pair(COLOUR_ACCENT, COLOR_CYAN, -1);
        init_pair(COLOUR_WARNING, COLOR_RED, -1);
    }
    return true;
}

void terminal_close(void) {
    endwin();
    delscreen(screen);
    clearerr(stdout); /* a terminal that has gone is no failure to report, least of all there */
}

bool terminal_wait(gint64 deadline_us) {
    gint64 left_us = MAX(deadline_us - g_get_monotonic_time(), 0);
    struct timespec left = {left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC * 1000};
    struct pollfd ends[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = STDOUT_FILENO}};
    ppoll(ends, G_N_ELEMENTS(ends), &left, &usual_mask);
    if ((ends[0].revents | ends[1].revents) & (POLLHUP | POLLERR | POLLNVAL))
        ending_signal = SIGHUP;
    return !ending_signal;
}

bool terminal_next_key(gunichar *key) {
    static const struct {
        int kind;
        wint_t code;
        gunichar key;
    } named[] = {
        {KEY_CODE_YES, KEY_UP, PRESS_UP},
        {KEY_CODE_YES, KEY_DOWN, PRESS_DOWN},
        {KEY_CODE_YES, KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_CODE_YES, KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_CODE_YES, KEY_HOME, PRESS_HOME},
        {KEY_CODE_YES, KEY_END, PRESS_END},
        {KEY_CODE_YES, KEY_LEFT, PRESS_LEFT},
        {KEY_CODE_YES, KEY_RIGHT, PRESS_RIGHT},
        {KEY_CODE_YES, KEY_ENTER, PRESS_ENTER},
        {KEY_CODE_YES, KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_CODE_YES, KEY_F(1), PRESS_HELP},
        {OK, '\r', PRESS_ENTER},
        {OK, '\n', PRESS_ENTER},
        {OK, '\b', PRESS_BACKSPACE},
        {OK, DELETE, PRESS_BACKSPACE},
        {OK, ESCAPE, PRESS_ESCAPE},
    };
    wint_t code = 0;
    for (int kind; (kind = get_wch(&code)) != ERR;) {
        for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
            if (kind == named[i].kind && code == named[i].code) {
                *key = named[i].key;
                return true;
            }
        if (kind == OK && code == CONTROL_L) {
            clearok(curscr, TRUE);
        } else if (kind == OK && g_unichar_validate(code)) {
            *key = code;
            return true;
        }
    }
    return false;
}

/* Ctrl-C is as good a way to leave as q. */
int terminal_exit_status(void) { return ending_signal && ending_signal != SIGINT ? 128 + ending_signal : 0; }
