/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's package runtime. */
#include "daemon/symbols/go_table.h"

#include "daemon/symbols/code_map.h"
#include "daemon/symbols/sections.h"
#include "schema/arch/machine.h"

/* Each format is named after the release that brought it, and begins with this number. */
typedef struct {
    uint32_t magic;
    int release;
} Format;
static const Format formats[] = {{0xfffffffb, 2}, {0xfffffffa, 16}, {0xfffffff0, 18}, {0xfffffff1, 20}};

/* A function's 32-bit fields, after its start. */
enum { FIELD_NAME, FIELD_FRAME_SIZES = 3, FIELD_FILES, FIELD_LINES, FIELD_TABLE_COUNT, FIELD_UNIT, FIELD_FIRST_LINE };
enum { FLAG_OUTERMOST = 1, FLAG_WRITES_STACK_POINTER = 2, INLINING_TABLE = 2, DEEPEST_INLINING = 256 };
enum { MODULE_TEXT = 22, MODULE_FUNCTION_DATA_18 = 38, MODULE_FUNCTION_DATA_20 = 40 }; /* in words */

struct GoTable {
    Elf *elf;
    unsigned word;
    int release;
    uint64_t address, count;
    Bytes all, names, units, files, values, index, functions;
    uint64_t text, function_data; /* what offsets count from, since 1.18 */
    GHashTable *relocations;      /* from an address to the word that the loader puts there; NULL until needed */
    GHashTable *starts;           /* by name; NULL until needed */
};

typedef struct {
    uint64_t start, end;
    Bytes fields;
} Function;

static GHashTable *read_relocations(Elf *elf) {
    GHashTable *words = g_hash_table_new(NULL, NULL);
    GElf_Shdr header;
    GElf_Rela entry;
    for (Elf_Scn *section = NULL; (section = sections_next(elf, ".rela", section, &header));)
        for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &entry); i++)
            if (GELF_R_TYPE(entry.r_info) == MACHINE_RELOCATION_RELATIVE)
                g_hash_table_insert(words, GSIZE_TO_POINTER(entry.r_offset), GSIZE_TO_POINTER(entry.r_addend));
    return words;
}

/* `bytes` lie at `address`. In a position-independent file, a linker may leave pointers for the loader to fill in. */
static uint64_t pointer_in(GoTable *table, Bytes bytes, uint64_t address, uint64_t offset) {
    uint64_t pointer = bytes_number(bytes, offset, table->word);
    if (!pointer && !table->relocations)
        table->relocations = read_relocations(table->elf);
    return pointer ? pointer
                   : GPOINTER_TO_SIZE(g_hash_table_lookup(table->relocations, GSIZE_TO_POINTER(address + offset)));
}

static uint64_t address_of(const GoTable *table, Bytes part) {
    return table->address + ((uintptr_t)part.data - (uintptr_t)table->all.data);
}

static const char *text_in(Bytes bytes, uint64_t offset) {
    Bytes rest = bytes_from(bytes, offset);
    return rest.size && *rest.data && memchr(rest.data, '\0', rest.size) ? (const char *)rest.data : NULL;
}

/* The module's description begins with pointers to the table and to its names. */
static bool read_module(GoTable *table) {
    static const char *const homes[] = {".go.module", ".noptrdata", ".data"};
    const uint64_t word = table->word, data = table->release >= 20 ? MODULE_FUNCTION_DATA_20 : MODULE_FUNCTION_DATA_18;
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
        GElf_Shdr header;
        Bytes bytes = section_bytes(sections_named(table->elf, homes[i], &header));
        for (uint64_t at = 0; at < bytes.size; at += word)
            if (pointer_in(table, bytes, header.sh_addr, at) == table->address &&
                pointer_in(table, bytes, header.sh_addr, at + word) == address_of(table, table->names)) {
                table->text = pointer_in(table, bytes, header.sh_addr, at + MODULE_TEXT * word);
                table->function_data = pointer_in(table, bytes, header.sh_addr, at + data * word);
                return true;
            }
    }
    return false;
}

static unsigned start_width(const GoTable *table) { return table->release >= 18 ? 4 : table->word; }

static bool read_header(GoTable *table, Bytes all, uint64_t address) {
    const uint64_t word = table->word;
    uint64_t signature =
        bytes_number(all, 0, 8); /* the number, two zeros, and the sizes of an instruction and a word */
    table->release = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (signature == (formats[i].magic | UINT64_C(1) << 48 | word << 56))
            table->release = formats[i].release;
    if (!table->release)
        return false;
    table->all = all;
    table->address = address;
    table->count = bytes_number(all, 8, word);
    if (table->release < 16) {
        table->names = table->files = table->values = table->functions = all;
        table->index = bytes_from(all, 8 + word);
        table->units = bytes_from(all, bytes_number(table->index, (2 * table->count + 1) * word, 4));
    } else {
        Bytes *parts[] = {&table->names, &table->units, &table->files, &table->values, &table->index};
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            *parts[i] = bytes_from(all, bytes_number(all, 8 + (i + (table->release >= 18 ? 3 : 2)) * word, word));
        table->functions = table->index;
    }
    return table->count && table->count < table->index.size / 2 / start_width(table) &&
           (table->release < 18 || read_module(table));
}

/* The C linker, which cgo needs, may have merged the table into another section. */
static bool find_table(GoTable *table) {
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
        GElf_Shdr header;
        Bytes bytes = section_bytes(sections_named(table->elf, homes[i], &header));
        for (uint64_t at = 0; at < bytes.size; at += table->word)
            if (read_header(table, bytes_from(bytes, at), header.sh_addr + at))
                return true;
    }
    return false;
}

GoTable *go_table_open(Elf *elf) {
    GElf_Shdr header;
    if (!sections_named(elf, ".noptrdata", &header)) /* which only Go has */
        return NULL;
    GoTable *table = g_new(GoTable, 1);
    *table = (GoTable){.elf = elf, .word = elf_word_size(elf)};
    if (find_table(table))
        return table;
    go_table_free(table);
    return NULL;
}

void go_table_free(GoTable *table) {
    if (!table)
        return;
    g_clear_pointer(&table->relocations, g_hash_table_unref);
    g_clear_pointer(&table->starts, g_hash_table_unref);
    g_free(table);
}

/* The index has a start and an offset for each function, and then the end of the last. */
static uint64_t start_of(GoTable *table, uint64_t number) {
    return table->release >= 18
               ? table->text + bytes_number(table->index, number * 8, 4)
               : pointer_in(table, table->index, address_of(table, table->index), number * 2 * table->word);
}

static Function function_numbered(GoTable *table, uint64_t number) {
    unsigned width = start_width(table);
    uint64_t offset = bytes_number(table->index, (2 * number + 1) * width, width);
    return (Function){start_of(table, number), start_of(table, number + 1),
                      bytes_from(table->functions, offset + width)};
}

static uint32_t field_of(const Function *function, uint64_t field) {
    return (uint32_t)bytes_number(function->fields, 4 * field, 4);
}

static const char *name_of(const GoTable *table, const Function *function) {
    return text_in(table->names, field_of(function, FIELD_NAME));
}

/* The last of the fixed fields holds four bytes: a kind, flags, padding, and the count of the function's data. */
static unsigned last_field(const GoTable *table) {
    return table->release >= 20 ? FIELD_FIRST_LINE + 1 : table->release >= 16 ? FIELD_UNIT + 1 : FIELD_TABLE_COUNT + 1;
}

static uint32_t take_varint(Bytes *bytes) {
    uint32_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 32; shift += 7) {
        byte = (unsigned)bytes_number(*bytes, 0, 1);
        *bytes = bytes_from(*bytes, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

/* A table of values is a list of steps, each a change of the value and the length of code that it holds for.
 * Negative if there is no value. */
static int32_t value_at(const GoTable *table, const Function *function, uint64_t field, uint64_t address) {
    Bytes steps = field_of(function, field) ? bytes_from(table->values, field_of(function, field)) : (Bytes){0};
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function->start; steps.size;) {
        uint32_t change = take_varint(&steps);
        if (!change && end > function->start)
            break;
        value += -(change & 1) ^ (change >> 1);
        end += take_varint(&steps);
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

static bool find_function(GoTable *table, uint64_t address, Function *function) {
    uint64_t low = 0, high = table ? table->count : 0;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        *function = function_numbered(table, low - 1);
    /* C functions that Go's own linker took in are listed too, but with no tables. */
    return low && address < function->end && name_of(table, function) && field_of(function, FIELD_FRAME_SIZES);
}

static const char *file_at(const GoTable *table, const Function *function, uint64_t address) {
    int32_t number = value_at(table, function, FIELD_FILES, address);
    uint64_t first = table->release >= 16 ? field_of(function, FIELD_UNIT) : 0;
    return number < 0 ? NULL : text_in(table->files, bytes_number(table->units, 4 * (first + (uint64_t)number), 4));
}

/* The list of the calls that were inlined into a function is one of its pieces of data. */
static Bytes inlined_calls(GoTable *table, const Function *function) {
    uint64_t wanted = table->release >= 16 ? 3 : 4, tables = field_of(function, FIELD_TABLE_COUNT), address;
    if (tables <= INLINING_TABLE || field_of(function, last_field(table)) >> 24 <= wanted)
        return (Bytes){0};
    Bytes data = bytes_from(function->fields, 4 * (last_field(table) + 1 + tables));
    if (table->release >= 18) {
        address = table->function_data + bytes_number(data, 4 * wanted, 4);
    } else {
        uint64_t padding = address_of(table, data) % table->word;
        address = pointer_in(table, data, address_of(table, data), padding + wanted * table->word);
    }
    Bytes calls;
    calls.data = code_map_bytes(table->elf, address, &calls.size);
    return calls;
}

static GArray *calls_in(GoTable *table, const Function *function, uint64_t address) {
    const bool is_new = table->release >= 20;
    const uint64_t size = is_new ? 16 : 20, name_at = is_new ? 4 : 12;
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(GoCall));
    Bytes inlined = inlined_calls(table, function);
    for (bool is_inlined = true; is_inlined;) {
        int32_t number = inlined.size ? value_at(table, function, last_field(table) + 1 + INLINING_TABLE, address) : -1;
        Bytes entry = number >= 0 ? bytes_from(inlined, size * (uint64_t)number) : (Bytes){0};
        uint64_t call_site = function->start + bytes_number(entry, name_at + 4, 4);
        GoCall call = {.name = entry.size ? text_in(table->names, bytes_number(entry, name_at, 4)) : NULL,
                       .file = file_at(table, function, address),
                       .line = value_at(table, function, FIELD_LINES, address),
                       .first_line = is_new ? (int)bytes_number(entry, name_at + 8, 4) : 0};
        is_inlined = call.name && call_site < function->end && calls->len < DEEPEST_INLINING;
        if (!is_inlined) {
            call.name = name_of(table, function);
            call.start = function->start;
            call.first_line = is_new ? (int)field_of(function, FIELD_FIRST_LINE) : 0;
        }
        g_array_prepend_val(calls, call);
        address = call_site;
    }
    return calls;
}

/* Before 1.20 the table does not say where a function is defined, so the line of its first instruction stands in.
 * An inlined call takes that of the function's own code, if there is any, so that the two count as one function. */
static int first_line_of(GoTable *table, const GoCall *call) {
    if (!call->start && !table->starts) {
        table->starts = g_hash_table_new(g_str_hash, g_str_equal);
        for (uint64_t i = 0; i < table->count; i++) {
            Function function = function_numbered(table, i);
            const char *name = name_of(table, &function);
            if (name)
                g_hash_table_insert(table->starts, (void *)name, GSIZE_TO_POINTER(function.start));
        }
    }
    uint64_t start = call->start ? call->start : GPOINTER_TO_SIZE(g_hash_table_lookup(table->starts, call->name));
    Function function;
    if (!find_function(table, start, &function))
        return 0;
    g_autoptr(GArray) calls = calls_in(table, &function, start);
    return g_array_index(calls, GoCall, 0).line;
}

GArray *go_table_calls(GoTable *table, uint64_t address) {
    Function function;
    if (!find_function(table, address, &function))
        return NULL;
    GArray *calls = calls_in(table, &function, address);
    for (guint i = 0; table->release < 20 && i < calls->len; i++)
        g_array_index(calls, GoCall, i).first_line = first_line_of(table, &g_array_index(calls, GoCall, i));
    return calls;
}

bool go_table_frame(GoTable *table, uint64_t address, GoFrame *frame) {
    /* The flags came with 1.17. The scheduler, which mcall and morestack enter, works for no goroutine. */
    static const char *const outermost[] = {"runtime.goexit", "runtime.mstart",    "runtime.rt0_go",
                                            "runtime.mcall",  "runtime.morestack", NULL};
    static const char *const switching[] = {"runtime.systemstack", "runtime.asmcgocall", NULL};
    Function function;
    int32_t size =
        find_function(table, address, &function) ? value_at(table, &function, FIELD_FRAME_SIZES, address) : -1;
    if (size < 0)
        return false;
    uint32_t flags = field_of(&function, last_field(table)) >> 8;
    const char *name = name_of(table, &function);
    *frame = (GoFrame){.size = (uint32_t)size,
                       .is_outermost = flags & FLAG_OUTERMOST || g_strv_contains(outermost, name),
                       .switches_stack = flags & FLAG_WRITES_STACK_POINTER || g_strv_contains(switching, name)};
    return true;
}
