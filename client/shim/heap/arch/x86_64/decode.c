#include "client/shim/heap/arch/x86_64/decode.h"

enum { LONGEST = 15, OPERAND_SIZE = 0x66, ADDRESS_SIZE = 0x67, ESCAPE = 0x0f, WIDE = 8 };

/* What follows each opcode, sixteen to a row.
 *   .  nothing       b  a byte        w  two bytes     e  three bytes   z  two or four   v  two, four or eight
 *   m  ModRM         B  ModRM and b   Z  ModRM and z   g  ModRM, and for `test` b or z   o  an address
 *   j  a distance in one byte         J  in four       p  it is a prefix                 x  it is no instruction */
static const char plain_forms[] = "mmmmbzxxmmmmbzxx"
                                  "mmmmbzxxmmmmbzxx"
                                  "mmmmbzpxmmmmbzpx"
                                  "mmmmbzpxmmmmbzpx"
                                  "pppppppppppppppp"
                                  "................"
                                  "xxxmppppzZbB...."
                                  "jjjjjjjjjjjjjjjj"
                                  "BZxBmmmmmmmmmmmm"
                                  "..........x....."
                                  "oooo....bz......"
                                  "bbbbbbbbvvvvvvvv"
                                  "BBw.xxBZe.w..bx."
                                  "mmmmxxx.mmmmmmmm"
                                  "jjjjbbbbJJxj...."
                                  "p.pp..gg......mm";
static const char escaped_forms[] = "mmmmx.....x.xm.B"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmxxxxmmmmmmmm"
                                    "......x.xxxxxxxx"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "BBBBmmm.mmxxmmmm"
                                    "JJJJJJJJJJJJJJJJ"
                                    "mmmmmmmmmmmmmmmm"
                                    "...mBmxx...mBmmm"
                                    "mmmmmmmmmmBmmmmm"
                                    "mmBmBBBm........"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm"
                                    "mmmmmmmmmmmmmmmm";

typedef struct {
    const uint8_t *code;
    size_t at, room;
    bool is_short, is_wide, has_short_address;
    unsigned map; /* of opcodes: 0 is the plain one, and 1 follows ESCAPE */
    uint8_t opcode, extension;
} Reader;

/* Beyond the room it gives a `nop`, and the caller sees in the end that it has gone too far. */
static uint8_t peek(const Reader *reader) { return reader->at < reader->room ? reader->code[reader->at] : 0x90; }

static uint8_t take(Reader *reader) {
    uint8_t byte = peek(reader);
    reader->at++;
    return byte;
}

static void read_prefixes(Reader *reader) {
    while (plain_forms[peek(reader)] == 'p') {
        uint8_t prefix = take(reader);
        reader->is_short |= prefix == OPERAND_SIZE;
        reader->has_short_address |= prefix == ADDRESS_SIZE;
        reader->is_wide = (prefix & 0xf0) == 0x40 && (prefix & WIDE);
    }
}

/* Returns its form. */
static char read_opcode(Reader *reader) {
    enum { EVEX = 0x62, VEX3 = 0xc4, VEX2 = 0xc5, XOP = 0x8f, XBEGIN = 0xc7f8 };
    uint8_t first = take(reader), second = peek(reader);
    if (first == XOP && (second & 0x38))
        return 'x';
    if ((first << 8 | second) == XBEGIN) {
        reader->at++;
        return 'J';
    }
    if (first == ESCAPE) {
        reader->map = second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
        reader->at += reader->map > 1;
    } else if (first == VEX2 || first == VEX3 || first == EVEX) {
        reader->map = first == VEX2 ? 1 : second & (first == VEX3 ? 0x1f : 7);
        reader->at += first == VEX2 ? 1 : first == VEX3 ? 2 : 3;
    } else {
        return plain_forms[reader->opcode = first];
    }
    reader->opcode = take(reader);
    if (reader->map == 1 && first != EVEX)
        return escaped_forms[reader->opcode];
    if (reader->map == 3 || (reader->map == 1 && escaped_forms[reader->opcode] == 'B'))
        return 'B';
    return reader->map && reader->map <= 6 ? 'm' : 'x';
}

static void read_distance(Reader *reader, uint8_t size, Decoded *decoded) {
    decoded->distance_at = (uint8_t)reader->at;
    decoded->distance_size = size;
    uint32_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint32_t)take(reader) << 8 * i;
    decoded->distance = size == 1 ? (int8_t)value : (int32_t)value;
}

static void read_operands(Reader *reader, Decoded *decoded) {
    enum { HAS_INDEX = 4, NO_BASE = 5, REGISTER = 3 };
    uint8_t byte = take(reader), mode = byte >> 6, base = byte & 7;
    reader->extension = byte >> 3 & 7;
    if (mode == 0 && base == NO_BASE) {
        read_distance(reader, 4, decoded);
    } else if (mode != REGISTER) {
        base = base == HAS_INDEX ? take(reader) & 7 : base;
        reader->at += mode == 1 ? 1 : mode == 2 || base == NO_BASE ? 4 : 0;
    }
}

static size_t immediate_size(const Reader *reader, char form) {
    size_t usual = reader->is_short && !reader->is_wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return reader->is_wide ? 8 : usual;
    case 'o':
        return reader->has_short_address ? 4 : 8;
    case 'g':
        return reader->extension > 1 ? 0 : reader->opcode & 1 ? usual : 1;
    default:
        return 0;
    }
}

static Onward onward_of(const Reader *reader, char form) {
    Onward usual = form == 'j' || form == 'J' ? GOES_ON_OR_TO_TARGET : GOES_ON;
    switch (reader->map << 8 | reader->opcode) {
    case 0xe8:
        return CALLS_TARGET;
    case 0xe9:
    case 0xeb:
        return GOES_TO_TARGET;
    case 0xc2:
    case 0xc3:
        return GOES_ELSEWHERE;
    case 0xcc:
    case 0x10b:
        return TRAPS;
    case 0xff:
        return reader->extension / 2 == 1 ? CALLS_POINTER : reader->extension / 2 == 2 ? GOES_ELSEWHERE : GOES_ON;
    default:
        return usual;
    }
}

bool decode_instruction(const uint8_t *code, size_t room, Decoded *decoded) {
    Reader reader = {.code = code, .room = room < LONGEST ? room : LONGEST};
    read_prefixes(&reader);
    char form = read_opcode(&reader);
    *decoded = (Decoded){.opcode_at = (uint8_t)(reader.at - 1)};
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
        read_operands(&reader, decoded);
    if (form == 'j' || form == 'J')
        read_distance(&reader, form == 'j' ? 1 : 4, decoded);
    reader.at += immediate_size(&reader, form);
    decoded->size = (uint8_t)reader.at;
    decoded->onward = onward_of(&reader, form);
    return form != 'x' && reader.at <= reader.room;
}
