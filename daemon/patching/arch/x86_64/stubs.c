/* At an entry and at an exit the flags and the red zone hold nothing, and the probes use both. They keep every
 * register, since gcc lets a caller rely on any that it knows its callee to leave alone. */
#include "daemon/patching/stubs.h"

#include "schema/wire/counts.h"

enum { JUMP = 0xe9, SHORT_JUMP = 0xeb, TRAP = 0xcc, STUB_ALIGNMENT = 16, SLOT_CHECKS = 2 };
enum { IF_EQUAL = 4, IF_NOT_EQUAL = 5 };

/* A search in the thread's table of counted calls. */
typedef struct {
    uint32_t first_check;
    uint32_t misses[SLOT_CHECKS];
} Search;

typedef struct {
    Draft *draft;
    const Listing *listing;
    const CodeFunction *function;
    uint32_t index;
    const Site *next_site;
    GArray *onward_jumps;
    uint32_t entry_address, after_probe;
    Search entry_search;
} Writer;

static void begin_place(Writer *writer, WirePlaceKind kind, uint32_t address) {
    g_array_append_vals(writer->draft->places, &(WirePlace){draft_offset(writer->draft), address, kind}, 1);
}

/* These two end an instruction. */
static void add_distance_to_module(Draft *draft, uint32_t address) {
    draft_add_relocated(draft, WIRE_RELOCATE_DISTANCE, (int64_t)address - draft_offset(draft) - 4);
}

static void add_distance_to_plan(Draft *draft, int64_t offset) {
    draft_add_32(draft, offset - draft_offset(draft) - 4);
}

static void jump_to_module(Writer *writer, uint32_t address) {
    begin_place(writer, WIRE_PLACE_JUMP, address);
    DRAFT_ADD(writer->draft, JUMP);
    add_distance_to_module(writer->draft, address);
}

/* A no-op that holds a number for the shim. */
static void add_note(Draft *draft, int64_t number, bool flag) {
    DRAFT_ADD(draft, 0x0f, 0x1f, 0x80 + flag); /* nopl number(%rax), or (%rcx) */
    draft_add_32(draft, number);
}

/* The note after the call tells where the function's record is, and whether a tail call follows. */
static void call_shim(Draft *draft, int entry, uint32_t function, bool is_tail_call) {
    DRAFT_ADD(draft, 0xff, 0x15); /* call *entry(%rip) */
    add_distance_to_plan(draft, entry);
    add_note(draft, wire_stub_record(function) - draft_offset(draft), is_tail_call);
}

static void restore_registers(Draft *draft) {
    DRAFT_ADD(draft, 0x48, 0x8b, 0x44, 0x24, 0xf0); /* mov -16(%rsp), %rax */
    DRAFT_ADD(draft, 0x48, 0x8b, 0x4c, 0x24, 0xe8); /* mov -24(%rsp), %rcx */
}

/* Returns where it is, for land_here(). */
static uint32_t add_distance_ahead(Draft *draft) {
    draft_add_32(draft, 0);
    return draft_offset(draft) - 4;
}

static void set_distance(Draft *draft, uint32_t distance, uint32_t target) {
    draft_set_32(draft, distance, (int64_t)target - distance - 4);
}

static void land_here(Draft *draft, uint32_t distance) { set_distance(draft, distance, draft_offset(draft)); }

/* Its distance must follow. */
static void begin_branch(Draft *draft, uint8_t condition) { DRAFT_ADD(draft, 0x0f, 0x80 | condition); }

static uint32_t branch_ahead(Draft *draft, uint8_t condition) {
    begin_branch(draft, condition);
    return add_distance_ahead(draft);
}

/* Counts the call if it is in the first slot that the shim's own hooks would try. `site` is the end of a tail call's
 * jump, or 0 for the return address. */
static Search count_call(Draft *draft, uint32_t function, uint32_t address, uint32_t site) {
    Search search;
    DRAFT_ADD(draft, 0x48, 0x89, 0x44, 0x24, 0xf0); /* mov %rax, -16(%rsp) */
    DRAFT_ADD(draft, 0x48, 0x89, 0x4c, 0x24, 0xe8); /* mov %rcx, -24(%rsp) */
    if (site) {
        DRAFT_ADD(draft, 0xb9); /* mov $site * slot_size, %ecx */
        draft_add_relocated(draft, WIRE_RELOCATE_SLOT, (int64_t)site << COUNT_SLOT_BITS);
    } else {
        DRAFT_ADD(draft, 0x6b, 0x0c, 0x24, 1 << COUNT_SLOT_BITS); /* imul $slot_size, (%rsp), %ecx */
    }
    DRAFT_ADD(draft, 0x81, 0xc1); /* add $hook * slot_size, %ecx */
    draft_add_relocated(draft, WIRE_RELOCATE_SLOT, (int64_t)wire_patch_hook(address) << COUNT_SLOT_BITS);
    DRAFT_ADD(draft, 0x64, 0x48, 0x8b, 0x04, 0x25); /* mov %fs:thread_counts, %rax */
    draft_add_relocated(draft, WIRE_RELOCATE_COUNTS, 0);
    DRAFT_ADD(draft, 0x23, 0x08);       /* and (%rax), %ecx */
    DRAFT_ADD(draft, 0x48, 0x01, 0xc1); /* add %rax, %rcx */
    search.first_check = draft_offset(draft);
    DRAFT_ADD(draft, 0x48, 0xa1); /* movabs orders, %rax */
    draft_add_relocated(draft, WIRE_RELOCATE_ORDERS, 0);
    DRAFT_ADD(draft, 0x48, 0x03, 0x05); /* add hook(%rip), %rax */
    add_distance_to_plan(draft, wire_stub_record(function));
    DRAFT_ADD(draft, 0x48, 0x39, 0x41, COUNT_HOOK); /* cmp %rax, COUNT_HOOK(%rcx) */
    search.misses[0] = branch_ahead(draft, IF_NOT_EQUAL);
    if (site) {
        DRAFT_ADD(draft, 0x48, 0x8d, 0x05); /* lea site(%rip), %rax */
        add_distance_to_module(draft, site);
    } else {
        DRAFT_ADD(draft, 0x48, 0x8b, 0x04, 0x24); /* mov (%rsp), %rax */
    }
    DRAFT_ADD(draft, 0x48, 0x39, 0x41, COUNT_SITE); /* cmp %rax, COUNT_SITE(%rcx) */
    search.misses[1] = branch_ahead(draft, IF_NOT_EQUAL);
    DRAFT_ADD(draft, 0x48, 0x03, 0x49, COUNT_COUNTER); /* add COUNT_COUNTER(%rcx), %rcx */
    DRAFT_ADD(draft, 0x48, 0xff, 0x01);                /* incq (%rcx) */
    restore_registers(draft);
    return search;
}

/* Tries the next slots, and goes on below when it comes to a free one. */
static void search_on(Draft *draft, const Search *search) {
    for (int i = 0; i < SLOT_CHECKS; i++)
        land_here(draft, search->misses[i]);
    DRAFT_ADD(draft, 0x48, 0x83, 0x79, COUNT_HOOK, 0);        /* cmpq $0, COUNT_HOOK(%rcx) */
    DRAFT_ADD(draft, 0x48, 0x8d, 0x49, 1 << COUNT_SLOT_BITS); /* lea slot_size(%rcx), %rcx */
    begin_branch(draft, IF_NOT_EQUAL);
    add_distance_to_plan(draft, search->first_check);
    restore_registers(draft);
}

static void write_entry_probe(Writer *writer, uint32_t address) {
    begin_place(writer, WIRE_PLACE_PROBE, writer->entry_address = address);
    writer->entry_search = count_call(writer->draft, writer->index, (uint32_t)writer->function->address, 0);
    writer->after_probe = draft_offset(writer->draft);
}

static void write_entry_slow_path(Writer *writer) {
    Draft *draft = writer->draft;
    begin_place(writer, WIRE_PLACE_PROBE, writer->entry_address);
    search_on(draft, &writer->entry_search);
    call_shim(draft, WIRE_STUB_ENTER, writer->index, false);
    DRAFT_ADD(draft, JUMP);
    add_distance_to_plan(draft, writer->after_probe);
}

static uint32_t copy_instruction(Writer *writer, const Instruction *one) {
    uint32_t start = draft_offset(writer->draft);
    draft_add(writer->draft, listing_bytes(writer->listing, one->address), one->size);
    if (one->distance_at)
        draft_relocate(writer->draft, start + one->distance_at, WIRE_RELOCATE_DISTANCE,
                       (int64_t)one->target - draft_offset(writer->draft));
    return start;
}

static void jump_past_probe(Writer *writer, uint32_t callee) {
    DRAFT_ADD(writer->draft, JUMP);
    g_array_append_vals(writer->onward_jumps, &(OnwardJump){draft_offset(writer->draft), callee}, 1);
    draft_add_32(writer->draft, 0);
}

static void jump_to_target(Writer *writer, const Instruction *one, const Site *site) {
    if (site && site->kind == SITE_ONWARD) {
        jump_past_probe(writer, site->callee);
        return;
    }
    DRAFT_ADD(writer->draft, JUMP);
    add_distance_to_module(writer->draft, one->target);
}

/* It pushes the address that the call would have, so that exceptions and backtraces see nothing of the stub. */
static void move_call(Writer *writer, const Instruction *one, const Site *site) {
    enum { CALL_TO_JUMP = 0x30 }; /* turns the opcode's extension from 2 into 4 */
    Draft *draft = writer->draft;
    DRAFT_ADD(draft, 0xff, 0x35); /* push return_address(%rip) */
    uint32_t distance = add_distance_ahead(draft);
    begin_place(writer, WIRE_PLACE_JUMP, one->flow == FLOW_CALL ? one->target : (uint32_t)writer->function->address);
    if (one->flow == FLOW_CALL) {
        jump_to_target(writer, one, site);
    } else {
        uint32_t start = copy_instruction(writer, one);
        draft->bytes->data[start + one->operand_at] ^= CALL_TO_JUMP;
    }
    land_here(draft, distance);
    draft_add_relocated(draft, WIRE_RELOCATE_BIAS, instruction_end(one));
}

static void write_exit_probe(Writer *writer, const Instruction *one) {
    if (!writer->function->obstacle)
        call_shim(writer->draft, WIRE_STUB_EXIT, writer->index, one->flow != FLOW_RETURN);
}

/* The callee's own probe would take this function's caller for its own. So if it has one, this stands in for it. */
static void write_tail_call_probe(Writer *writer, const Instruction *one, uint32_t callee) {
    Draft *draft = writer->draft;
    DRAFT_ADD(draft, 0x80, 0x3d); /* cmpb $0, is_chosen(%rip) */
    add_distance_to_plan(draft, wire_stub_record(callee) + WIRE_RECORD_IS_CHOSEN - 1);
    DRAFT_ADD(draft, 0);
    uint32_t unchosen = branch_ahead(draft, IF_EQUAL);
    Search search = count_call(draft, callee, one->target, instruction_end(one));
    write_exit_probe(writer, one);
    jump_past_probe(writer, callee);
    search_on(draft, &search);
    call_shim(draft, WIRE_STUB_TAIL_CALL, callee, false);
    add_note(draft, (int64_t)instruction_end(one) - (int64_t)wire_patch_hook(one->target), false);
    write_exit_probe(writer, one);
    jump_past_probe(writer, callee);
    land_here(draft, unchosen);
}

/* These unwind as the function's entry does. The tables for an exit still name the slots of registers that have been
 * popped, which the probes overwrite. */
static void write_probes_at_exit(Writer *writer, const Instruction *one, const Site *site) {
    if (!site || !site_is_exit(site))
        return;
    begin_place(writer, WIRE_PLACE_PROBE, (uint32_t)writer->function->address);
    if (site->kind == SITE_TAIL_CALL)
        write_tail_call_probe(writer, one, site->callee);
    write_exit_probe(writer, one);
}

static void move_branch(Writer *writer, const Instruction *one, const Site *site) {
    Draft *draft = writer->draft;
    const uint8_t *end = listing_bytes(writer->listing, instruction_end(one));
    uint8_t condition = (one->size >= 6 ? end[-5] : end[-2]) & 0x0f;
    if (!site) {
        begin_branch(draft, condition);
        add_distance_to_module(draft, one->target);
        return;
    }
    uint32_t not_taken = branch_ahead(draft, condition ^ 1);
    write_probes_at_exit(writer, one, site);
    jump_to_target(writer, one, site);
    land_here(draft, not_taken);
}

static void move_instruction(Writer *writer, const Instruction *one, const Site *site) {
    if (one->flow != FLOW_BRANCH)
        write_probes_at_exit(writer, one, site);
    if (one->flow == FLOW_BRANCH)
        move_branch(writer, one, site);
    else if (instruction_calls(one))
        move_call(writer, one, site);
    else if (one->flow == FLOW_JUMP)
        jump_to_target(writer, one, site);
    else if (!(one->traits & IS_EXIT_HOOK))
        copy_instruction(writer, one);
}

static const Site *take_site(Writer *writer, guint instruction, bool is_entry) {
    const GArray *sites = writer->function->sites;
    const Site *end = (const Site *)sites->data + sites->len;
    while (writer->next_site < end && writer->next_site->instruction < instruction)
        writer->next_site++;
    bool is_here = writer->next_site < end && writer->next_site->instruction == instruction &&
                   (writer->next_site->kind == SITE_ENTRY) == is_entry;
    return is_here ? writer->next_site++ : NULL;
}

static void add_patch(Writer *writer, WirePatch patch) {
    memcpy(patch.original, listing_bytes(writer->listing, patch.address), patch.size);
    g_array_append_val(writer->draft->patches, patch);
}

static void add_patches(Writer *writer, const Window *window, uint32_t stub) {
    uint32_t start = listing_instruction(writer->listing, window->first)->address;
    add_patch(writer, (WirePatch){.address = window->relay ?: start,
                                  .stub = stub,
                                  .size = WIRE_PATCH_BYTES,
                                  .is_relay = window->relay != 0,
                                  .bytes = {JUMP}});
    if (window->relay)
        add_patch(writer,
                  (WirePatch){.address = start,
                              .size = WIRE_SHORT_PATCH_BYTES,
                              .bytes = {SHORT_JUMP, (uint8_t)(window->relay - start - WIRE_SHORT_PATCH_BYTES)}});
}

static void write_window(Writer *writer, const Window *window) {
    add_patches(writer, window, draft_offset(writer->draft));
    for (guint i = window->first; i <= window->last; i++) {
        const Instruction *one = listing_instruction(writer->listing, i);
        if (take_site(writer, i, true))
            write_entry_probe(writer, one->address);
        begin_place(writer, WIRE_PLACE_COPY, one->address);
        move_instruction(writer, one, take_site(writer, i, false));
    }
    const Instruction *last = listing_instruction(writer->listing, window->last);
    if (!instruction_ends_flow(last) && !instruction_calls(last))
        jump_to_module(writer, instruction_end(last));
}

uint32_t stubs_write(Draft *draft, const Listing *listing, const CodeFunction *function, uint32_t index,
                     const GArray *windows, GArray *onward_jumps) {
    Writer writer = {
        draft, listing, function, index, (const Site *)function->sites->data, .onward_jumps = onward_jumps};
    if (!windows->len)
        return 0;
    draft_align(draft, STUB_ALIGNMENT, TRAP);
    for (guint i = 0; i < windows->len; i++)
        write_window(&writer, &g_array_index(windows, Window, i));
    write_entry_slow_path(&writer);
    return writer.after_probe;
}

void stubs_join(Draft *draft, OnwardJump jump, uint32_t offset) { set_distance(draft, jump.offset, offset); }
