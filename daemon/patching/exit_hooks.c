#include "daemon/patching/exit_hooks.h"

#include "daemon/symbols/code_map.h"

enum { LINKAGE_STUB_INSTRUCTIONS = 3 };

/* The address of the slot that a call goes through, at once or by way of the linkage table; 0 if there is none. */
static uint32_t slot_of(const Listing *listing, Decoder *decoder, Instruction one) {
    uint32_t at = one.flow == FLOW_CALL && code_map_is_linkage_table(listing->elf, one.target) ? one.target : 0;
    for (int i = 0; i < LINKAGE_STUB_INSTRUCTIONS && listing_has(listing, at) && !instruction_ends_flow(&one); i++) {
        if (!decoder_read(decoder, (Bytes){listing_bytes(listing, at), listing->high - at}, at, &one))
            return 0;
        at = instruction_end(&one);
    }
    return one.traits & READS_TARGET ? one.target : 0;
}

void exit_hooks_find(Listing *listing, Decoder *decoder) {
    if (!listing->symbols->calls_hooks)
        return;
    g_autoptr(GHashTable) imports = code_map_imports(listing->elf);
    for (guint i = 1; i < listing->instructions->len; i++) {
        Instruction *call = &g_array_index(listing->instructions, Instruction, i - 1);
        if (!instruction_calls(call) || call[1].flow != FLOW_RETURN || call[1].address != instruction_end(call))
            continue;
        const char *name = g_hash_table_lookup(imports, GUINT_TO_POINTER(slot_of(listing, decoder, *call)));
        if (g_strcmp0(name, "__return__") == 0)
            *call = (Instruction){.address = call->address, .size = call->size, .traits = IS_EXIT_HOOK};
    }
}
