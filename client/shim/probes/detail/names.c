#include "client/shim/probes/detail/names.h"

enum { MOST_NAMES = REGION_NAME_BLOCKS * WIRE_NAMES_PER_BLOCK, CHAINS = 1024 };

struct ProfshimName {
    const Name *next;
    uint32_t number, length;
    char text[WIRE_NAME_SIZE];
};

#define TOO_MANY "[other names]"
static const Name too_many = {.length = sizeof TOO_MANY - 1, .text = TOO_MANY};

static _Atomic(const Name *) chains[CHAINS];
static _Atomic(Name *) pool;
static _Atomic uint32_t last_number;

/* Not memcmp(), which the program may have replaced by a function with hooks. */
static const Name *find_in(const Name *name, const char *text, size_t length) {
    for (; name; name = name->next) {
        size_t same = 0;
        while (name->length == length && same < length && name->text[same] == text[same])
            same++;
        if (name->length == length && same == length)
            break;
    }
    return name;
}

static const Name *add(_Atomic(const Name *) *chain, const char *text, size_t length) {
    Name *none = NULL, *fresh = pool ? NULL : memory_map(MOST_NAMES * sizeof *fresh);
    if (fresh && !atomic_compare_exchange_strong(&pool, &none, fresh))
        memory_unmap(fresh, MOST_NAMES * sizeof *fresh);
    uint32_t number = pool ? ++last_number : 0;
    if (!number || number >= MOST_NAMES)
        return number ? &too_many : NULL;
    Name *name = &pool[number];
    *name = (Name){.next = *chain, .number = number, .length = (uint32_t)length};
    for (size_t i = 0; i < length; i++)
        name->text[i] = text[i];
    const Name *rival; /* from another thread */
    while (!(rival = find_in(name->next, text, length)) && !atomic_compare_exchange_weak(chain, &name->next, name)) {
    }
    return rival ? rival : name;
}

const Name *names_find(Lane *lane, const char *text) {
    text = text && *text ? text : "[unnamed]";
    size_t length = text_cut_length(text, WIRE_NAME_SIZE - 1);
    _Atomic(const Name *) *chain = &chains[(hash_word(hash_bytes(1, text, length)) >> 40) % CHAINS];
    const Name *name = find_in(*chain, text, length);
    if (likely(name) || PEEK(last_number) >= MOST_NAMES)
        return name ? name : &too_many;
    Setup setup = lane_setup_begin(lane);
    name = add(chain, text, length);
    lane_setup_end(lane, setup);
    return name;
}

const char *names_text(const Name *name) { return name->text; }

static WireAddress address_of(const Region *region, const Name *name) {
    return wire_name_address(region->name_blocks[name->number / WIRE_NAMES_PER_BLOCK],
                             name->number % WIRE_NAMES_PER_BLOCK);
}

/* Threads that publish one name at once write the same bytes. */
WireAddress names_publish(Region *region, const Name *name) {
    _Atomic WireBlock *block = &region->name_blocks[name->number / WIRE_NAMES_PER_BLOCK];
    WireBlock none = 0;
    if (!*block)
        atomic_compare_exchange_strong(block, &none, region_add_block(region));
    WireName *names = region_block(region, *block);
    if (!names)
        return 0;
    for (size_t i = 0; i < name->length; i++)
        ((volatile char *)names[name->number % WIRE_NAMES_PER_BLOCK].text)[i] = name->text[i];
    region->has_name[name->number] = true;
    return address_of(region, name);
}

WireAddress names_locate(Lane *lane, const Name *name) {
    if (likely(lane->region->has_name[name->number]))
        return address_of(lane->region, name);
    Setup setup = lane_setup_begin(lane);
    WireAddress address = names_publish(lane->region, name);
    lane_setup_end(lane, setup);
    return address;
}
