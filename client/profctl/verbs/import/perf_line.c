#include "client/profctl/verbs/import/perf_line.h"

#include <glib.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

/* perf pads numbers, and only that tells an address from a period, and a period from a thread's id. */
enum { ADDRESS_WIDTH = 17, PERIOD_WIDTH = 10 };

typedef struct {
    char *start; /* of length 0 after the last word */
    size_t length;
    size_t width; /* with the blanks before it */
} Word;

static Word word_at(char *text, size_t indent) {
    size_t blanks = strspn(text, BLANKS), length = strcspn(text + blanks, BLANKS);
    return (Word){text + blanks, length, indent + blanks + length};
}

static Word next_word(Word word) { return word_at(word.start + word.length, 0); }

static bool is_made_of(Word word, const char *characters) {
    return word.length && strspn(word.start, characters) == word.length;
}

static bool is_time(Word word) {
    size_t whole = strspn(word.start, DIGITS);
    return whole && word.start[whole] == '.' && word.start[word.length - 1] == ':' &&
           whole + 2 + strspn(word.start + whole + 1, DIGITS) == word.length;
}

static bool may_be_event(Word word) {
    return word.length > 1 && word.start[word.length - 1] == ':' && !g_str_has_prefix(word.start, "ilen:") &&
           !g_str_has_prefix(word.start, "insn:");
}

/* At the end of a line, a period can be as wide, since it follows the padding of a thread's id. */
static bool is_address(Word word) {
    return word.width >= ADDRESS_WIDTH && is_made_of(word, HEX_DIGITS) &&
           (word.start[word.length] || word.length > PERIOD_WIDTH || !is_made_of(word, DIGITS));
}

/* Without a time to start from. A command such as "tmux: server" looks like an event, but follows no number. */
static Word find_event(Word word) {
    Word event = {0};
    for (bool follows_number = false; word.length && !is_address(word); word = next_word(word)) {
        if (may_be_event(word) && follows_number)
            return word;
        event = may_be_event(word) ? word : event;
        follows_number = is_made_of(word, DIGITS "[]/-");
    }
    return event;
}

/* The last address is the code's; one before it is that of the data. */
static char *find_frame(Word first, bool follows_event) {
    char *frame = NULL;
    for (Word word = first; word.length; word = next_word(word))
        frame = is_address(word) ? word.start : frame;
    bool is_unpadded = !frame && follows_event && is_made_of(first, HEX_DIGITS) && g_str_has_suffix(first.start, ")");
    return is_unpadded ? first.start : frame;
}

PerfHeading perf_line_heading(char *line, size_t indent) {
    Word first = word_at(line, indent), time = first, period = {0}, event = {0}, rest = first;
    while (time.length && !is_time(time))
        time = next_word(time);
    if (time.length) {
        rest = next_word(time);
        if (is_made_of(rest, DIGITS) && !is_address(rest))
            rest = next_word(period = rest);
        event = may_be_event(rest) ? rest : event;
    } else {
        event = find_event(first);
        for (Word word = first; word.length && word.start != event.start && !is_address(word); word = next_word(word))
            period = is_made_of(word, DIGITS) && word.width >= PERIOD_WIDTH ? word : (Word){0};
    }
    return (PerfHeading){.has_time = time.length,
                         .period = {period.start, period.length},
                         .event = {event.start, event.start ? event.length - 1 : 0},
                         .frame = find_frame(event.start ? next_word(event) : rest, event.start)};
}

bool perf_line_starts_with_address(const char *line) { return is_made_of(word_at((char *)line, 0), HEX_DIGITS); }

/* Both may hold blanks and brackets, as in "f(int) const (/my app (deleted))". So look for how a module starts. */
static char *cut_module(char *symbol) {
    char *open = strchr(symbol, '(');
    while (open && !((open == symbol || open[-1] == ' ') &&
                     (open[1] == '/' || open[1] == '[' || g_str_has_prefix(open, "(inlined)"))))
        open = strchr(open + 1, '(');
    if (!open)
        return symbol + strlen(symbol);
    char *close = strrchr(open, ')');
    *open = *(close ? close : open) = '\0';
    return open + 1;
}

static void cut_at(char *place) {
    if (place)
        *place = '\0';
}

static void cut_offset(char *text) {
    char *plus = g_strrstr(text, "+0x");
    cut_at(plus && is_made_of(word_at(plus + 3, 0), HEX_DIGITS) ? plus : NULL);
}

PerfFrame perf_line_frame(char *text) {
    Word address = word_at(text, 0);
    cut_at(strstr(text, " ilen: "));
    cut_at(strstr(text, " insn: "));
    char *symbol = next_word(address).start, *module = cut_module(symbol);
    text[address.length] = '\0';
    cut_offset(g_strchomp(symbol));
    cut_offset(module);
    return (PerfFrame){text, g_str_equal(symbol, "[unknown]") ? "" : symbol,
                       g_str_equal(module, "inlined") || g_str_equal(module, "[unknown]") ? "" : module};
}
