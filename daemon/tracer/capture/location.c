#include "daemon/tracer/capture/location.h"

#include "daemon/tracer/capture/convention.h"
#include "daemon/tracer/capture/types.h"

#include <dwarf.h>
#include <string.h>

typedef struct {
    Dwarf_Attribute attribute;
    bool is_list, frame_base_is_cfa;
} Source;

static bool read_constant(Source *source, const Dwarf_Op *op, size_t count, int64_t *number) {
    Dwarf_Block block;
    if (count == 1 && op->atom == DW_OP_implicit_value) {
        if (dwarf_getlocation_implicit_value(&source->attribute, op, &block) != 0 || block.length > sizeof *number)
            return false;
        memcpy(number, block.data, block.length);
        return true;
    }
    bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
    *number = is_literal ? op->atom - DW_OP_lit0 : (int64_t)op->number;
    return count == 2 && op[1].atom == DW_OP_stack_value &&
           (is_literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts));
}

static bool read_address(const Source *source, const Dwarf_Op *op, WirePath *path) {
    if (op->atom == DW_OP_fbreg) {
        *path = convention_stack_argument((int64_t)op->number);
        return source->frame_base_is_cfa && (int64_t)op->number >= 0;
    }
    WirePath stack = convention_stack_argument(0);
    *path = (WirePath){.register_number = (uint8_t)(op->atom - DW_OP_breg0), .offsets = {(int64_t)op->number}};
    if (op->atom < DW_OP_breg0 || op->atom > DW_OP_breg31)
        return false;
    return path->register_number == stack.register_number ? source->is_list && path->offsets[0] >= stack.offsets[0]
                                                          : convention_passes_in(path->register_number);
}

/* A value that DWARF computes from a register is left out, since that is one which the function has changed. */
static bool read_piece(Source *source, const Dwarf_Op *op, size_t count, Piece *piece) {
    if (count == 1 && ((op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx)) {
        uint64_t number = op->atom == DW_OP_regx ? op->number : (uint64_t)(op->atom - DW_OP_reg0);
        piece->path.register_number = (uint8_t)number;
        return convention_passes_in(number);
    }
    piece->path.register_number = WIRE_NO_REGISTER;
    if (read_constant(source, op, count, &piece->path.offsets[0]))
        return true;
    piece->is_in_memory = true;
    if (count > 2 || (count == 2 && op[1].atom != DW_OP_deref) || !read_address(source, op, &piece->path))
        return false;
    piece->path.loads = count == 2;
    return true;
}

static Location read_pieces(Source *source, const Dwarf_Op *ops, size_t count) {
    Location location = {0};
    int64_t first = 0;
    for (size_t start = 0, end; start < count && location.count < MOST_PIECES; start = end + 1) {
        for (end = start; end < count && ops[end].atom != DW_OP_piece; end++)
            if (ops[end].atom == DW_OP_bit_piece)
                return location;
        int64_t size = end < count ? (int64_t)MIN(ops[end].number, INT32_MAX) : 0;
        Piece piece = {.first = first, .size = size};
        if (end > start && read_piece(source, ops + start, end - start, &piece)) {
            if (!piece.is_in_memory && (!size || size > (int64_t)sizeof(uint64_t)))
                piece.size = sizeof(uint64_t);
            location.pieces[location.count++] = piece;
        }
        first += size;
    }
    return location;
}

static bool frame_base_is_cfa(Dwarf_Die *function) {
    Dwarf_Attribute base;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_attr(function, DW_AT_frame_base, &base) && dwarf_getlocation(&base, &ops, &count) == 0 && count == 1 &&
           ops->atom == DW_OP_call_frame_cfa;
}

Described location_describe(Dwarf_Die *parameter, Dwarf_Die *function, Dwarf_Addr start) {
    WirePath constant = {.register_number = WIRE_NO_REGISTER};
    if (die_constant(parameter, &constant.offsets[0]))
        return (Described){.at_entry = location_in(constant)};
    Source source = {.frame_base_is_cfa = frame_base_is_cfa(function)};
    Described described = {0};
    if (!dwarf_attr(parameter, DW_AT_location, &source.attribute))
        return described;
    Dwarf_Addr base, low, high;
    Dwarf_Op *ops;
    size_t count;
    /* The first entry counts even if it is empty: gcc's later ones follow assignments that have taken no instruction.
     */
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(&source.attribute, next, &base, &low, &high, &ops, &count)) > 0;) {
        described.is_described |= count > 0;
        described.is_list = source.is_list = high != (Dwarf_Addr)-1;
        if (!count || (source.is_list && low != start))
            continue;
        bool is_address = ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31;
        bool is_in_argument = is_address && convention_passes_in(ops->atom - DW_OP_breg0);
        described.is_in_frame = ops->atom == DW_OP_fbreg || (is_address && !is_in_argument);
        described.is_indirect = ops[count - 1].atom == DW_OP_deref || (is_in_argument && count == 1);
        described.at_entry = read_pieces(&source, ops, count);
        break;
    }
    return described;
}
