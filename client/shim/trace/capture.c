#include "client/shim/trace/capture.h"

#include "client/shim/probes/detail/tags.h"
#include "client/shim/probes/detail/waits.h"

#include <sys/uio.h>

/* Through the kernel, so that a bad address is an error and no fault. Returns how many bytes there were. */
static size_t read_memory(const Lane *lane, uint64_t address, void *bytes, size_t size) {
    size_t in_page = PAGE_BYTES - address % PAGE_BYTES, first = size < in_page ? size : in_page;
    struct iovec local = {bytes, size},
                 remote[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
    int saved_errno = errno;
    long count = system_call(SYS_process_vm_readv, lane->tid, &local, 1, remote, first < size ? 2 : 1, 0);
    errno = saved_errno;
    return count > 0 ? (size_t)count : 0;
}

static bool follow(const Lane *lane, const WireCaptured *value, const KeptRegisters *kept, uint64_t *word) {
    const WirePath *path = &value->path;
    *word = path->register_number == WIRE_NO_REGISTER ? 0 : kept_register(kept, path->register_number);
    *word += (uint64_t)path->offsets[0];
    for (unsigned load = 1; load <= path->loads; load++) {
        bool is_number = load == path->loads && value->kind == WIRE_CAPTURED_NUMBER;
        size_t size = is_number ? (value->first_bit + value->bits + 7u) / 8 : sizeof *word;
        uint64_t loaded = 0;
        if (read_memory(lane, *word, &loaded, size) < size)
            return false;
        *word = loaded + (uint64_t)path->offsets[load];
    }
    return true;
}

static void set_text(Lane *lane, const Name *name, const char *text) {
    Tag *tag = tags_set_on_top(lane, name, WIRE_EVENT_TEXT_TAG);
    if (tag)
        tags_copy_text(tag, text);
}

/* A string that is too long ends in three dots. */
static void set_string(Lane *lane, const Name *name, uint64_t address, size_t most_bytes) {
    enum { DOTS = 3 };
    char text[WIRE_TAG_TEXT_SIZE + 2];
    size_t size = read_memory(lane, address, text, most_bytes < sizeof text - 1 ? most_bytes : sizeof text - 1);
    text[size] = '\0';
    size_t length = text_cut_length(text, WIRE_TAG_TEXT_SIZE);
    if (size > WIRE_TAG_TEXT_SIZE && text[length])
        __builtin_memcpy(text + text_cut_length(text, WIRE_TAG_TEXT_SIZE - DOTS), "...", DOTS + 1);
    set_text(lane, name, size ? text : WIRE_UNREADABLE_TAG);
}

static void set_number(Lane *lane, const Name *name, const WireCapture *capture, const WireCaptured *value,
                       uint64_t word) {
    unsigned spare_bits = 64 - value->bits;
    word <<= spare_bits - value->first_bit;
    int64_t number = value->format == WIRE_TAG_SIGNED ? (int64_t)word >> spare_bits : (int64_t)(word >> spare_bits);
    const WireConstant *constants = capture->constants + value->first_constant;
    for (unsigned i = 0; i < value->constants; i++)
        if (constants[i].number == number) {
            set_text(lane, name, capture->text + constants[i].name);
            return;
        }
    Tag *tag = tags_set_on_top(lane, name, WIRE_EVENT_INTEGER_TAG);
    if (tag) {
        tag->event.flags = value->format;
        tag->event.tag.integer = number;
    }
}

/* The time that this takes is booked as the shim's, not the function's. */
static void keep_values(Lane *lane, const WireCapture *capture, const KeptRegisters *kept, bool of_result) {
    if (lane->counts_only)
        return;
    uint64_t start_ticks = lane_now(lane), setup_ticks = PEEK(lane->anchor->setup_ticks);
    for (const WireCaptured *value = capture->values; value < capture->values + capture->value_count; value++) {
        if (value->is_result != of_result)
            continue;
        const Name *name = names_find(lane, capture->text + value->name);
        uint64_t word;
        if (value->kind == WIRE_CAPTURED_UNKNOWN)
            set_text(lane, name, WIRE_UNKNOWN_TAG);
        else if (!follow(lane, value, kept, &word))
            set_text(lane, name, WIRE_UNREADABLE_TAG);
        else if (value->kind == WIRE_CAPTURED_STRING)
            set_string(lane, name, word, value->most_bytes);
        else
            set_number(lane, name, capture, value, word);
    }
    POKE(lane->anchor->setup_ticks, setup_ticks + (lane_now(lane) - start_ticks));
}

void capture_arguments(Lane *lane, const WireCapture *capture, const KeptRegisters *kept) {
    keep_values(lane, capture, kept, false);
    /* The call's own duration starts here, unless the thread may have waited meanwhile: that wait will be the call's.
     */
    uint64_t now = lane_now(lane);
    if (now - lane->top->start_ticks < lane_ticks_in(lane, LONG_STRETCH_NS)) {
        lane->last_ticks = now;
        signal_fence();
        lane->top->start_ticks = now;
    }
}

void capture_result(Lane *lane, const WireCapture *capture, const KeptRegisters *kept, bool is_tail_call) {
    if (!is_tail_call)
        keep_values(lane, capture, kept, true);
}
