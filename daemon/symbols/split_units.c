/* Each unit is shown to libdw as a small ELF file in memory, whose sections point at that unit's parts of the real
 * ones. The format of a package's index is in section 7.3.5 of DWARF 5. */
#include "daemon/symbols/split_units.h"

#include "daemon/symbols/debug_file.h"

#include <dwarf.h>
#include <unistd.h>

enum { INFO, ABBREVIATIONS, STRING_OFFSETS, RANGE_LISTS, STRINGS, ADDRESSES, RANGES, PARTS };
enum { LONGEST_NAME = 24, INDEX_HEADER_SIZE = 16 };

static const struct {
    char name[LONGEST_NAME];
    unsigned column; /* in a package's index; 0 if all units share the section */
} parts[PARTS] = {[INFO] = {".debug_info.dwo", 1},
                  [ABBREVIATIONS] = {".debug_abbrev.dwo", 3},
                  [STRING_OFFSETS] = {".debug_str_offsets.dwo", 6},
                  [RANGE_LISTS] = {".debug_rnglists.dwo", 8},
                  [STRINGS] = {".debug_str.dwo", 0},
                  [ADDRESSES] = {".debug_addr.dwo", 0},
                  [RANGES] = {".debug_ranges.dwo", 0}};

typedef struct {
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2 + PARTS]; /* the null section, that of the names, and the parts */
        char names[1 + PARTS][LONGEST_NAME];
    } image;
    Elf *elf;
    Dwarf *dwarf;
    DebugFile *own_file; /* NULL if it is in the package */
} Unit;

struct SplitUnits {
    char *module_path;
    DebugFile *package;
    bool has_tried_package;
    GPtrArray *units;
};

static void free_unit(void *data) {
    Unit *unit = data;
    dwarf_end(unit->dwarf);
    elf_end(unit->elf);
    debug_file_free(unit->own_file);
    g_free(unit);
}

SplitUnits *split_units_new(const char *module_path) {
    SplitUnits *units = g_new(SplitUnits, 1);
    *units = (SplitUnits){.module_path = g_strdup(module_path), .units = g_ptr_array_new_with_free_func(free_unit)};
    return units;
}

void split_units_free(SplitUnits *units) {
    g_ptr_array_unref(units->units);
    debug_file_free(units->package);
    g_free(units->module_path);
    g_free(units);
}

static Unit *unit_of_parts(const Bytes bytes[PARTS]) {
    Unit *unit = g_new0(Unit, 1);
    unit->image.header =
        (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                     .e_version = EV_CURRENT,
                     .e_shoff = offsetof(Unit, image.sections),
                     .e_shentsize = sizeof(Elf64_Shdr),
                     .e_shnum = 2 + PARTS,
                     .e_shstrndx = 1};
    unit->image.sections[1] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = offsetof(Unit, image.names), .sh_size = sizeof unit->image.names};
    for (unsigned i = 0; i < PARTS; i++) {
        memcpy(unit->image.names[1 + i], parts[i].name, LONGEST_NAME);
        unit->image.sections[2 + i] =
            (Elf64_Shdr){.sh_name = (1 + i) * LONGEST_NAME, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
    unit->elf = elf_memory((char *)&unit->image, sizeof unit->image);
    for (unsigned i = 0; i < PARTS; i++) {
        Elf_Data *data = elf_getdata(elf_getscn(unit->elf, 2 + i), NULL);
        if (!data)
            return unit;
        data->d_buf = (void *)bytes[i].data;
        data->d_size = bytes[i].size;
    }
    unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
    return unit;
}

/* Narrows a package's sections to one unit's parts. */
static bool narrow_to_unit(Bytes index, uint64_t id, Bytes bytes[PARTS]) {
    uint64_t columns = bytes_number(index, 4, 4), rows = bytes_number(index, 8, 4), slots = bytes_number(index, 12, 4);
    if (slots > index.size || columns > index.size)
        return false;
    uint64_t slot = 0;
    while (slot < slots && bytes_number(index, INDEX_HEADER_SIZE + 8 * slot, 8) != id)
        slot++;
    uint64_t row = slot < slots ? bytes_number(index, INDEX_HEADER_SIZE + 8 * slots + 4 * slot, 4) : 0;
    Bytes table = bytes_from(index, INDEX_HEADER_SIZE + 12 * slots); /* a row of headings, the offsets, the sizes */
    for (uint64_t column = 0; row && column < columns; column++)
        for (unsigned i = 0; i < STRINGS; i++)
            if (bytes_number(table, 4 * column, 4) == parts[i].column) {
                bytes[i] = bytes_from(bytes[i], bytes_number(table, 4 * (row * columns + column), 4));
                bytes[i].size = MIN(bytes[i].size, bytes_number(table, 4 * ((rows + row) * columns + column), 4));
            }
    return row;
}

/* The attribute has one number in DWARF 5, and had another as an extension of DWARF 4. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned name, unsigned other, Dwarf_Attribute *room) {
    return dwarf_attr(die, name, room) ? room : dwarf_attr(die, other, room);
}

static Bytes skeletons_part(Dwarf_Die *skeleton, const char *section, unsigned base_name, unsigned other_base_name) {
    Dwarf_Attribute attribute;
    Dwarf_Word base = 0;
    dwarf_formudata(either_attribute(skeleton, base_name, other_base_name, &attribute), &base);
    return bytes_from(debug_section(dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)), section), base);
}

/* NULL if the file lacks the unit. */
static Unit *read_unit(const DebugFile *file, Dwarf_Die *skeleton, uint64_t id, Dwarf_Die *die) {
    Bytes bytes[PARTS], index = debug_section(file->elf, ".debug_cu_index");
    for (unsigned i = 0; i <= STRINGS; i++)
        bytes[i] = debug_section(file->elf, parts[i].name);
    if (index.size && !narrow_to_unit(index, id, bytes))
        return NULL;
    bytes[ADDRESSES] = skeletons_part(skeleton, ".debug_addr", DW_AT_addr_base, DW_AT_GNU_addr_base);
    bytes[RANGES] = skeletons_part(skeleton, ".debug_ranges", DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base);
    Unit *unit = unit_of_parts(bytes);
    uint64_t found;
    for (Dwarf_CU *one = NULL; unit->dwarf && dwarf_get_units(unit->dwarf, one, &one, NULL, NULL, die, NULL) == 0;)
        if (dwarf_cu_info(one, NULL, NULL, NULL, NULL, &found, NULL, NULL) == 0 && found == id)
            return unit;
    free_unit(unit);
    return NULL;
}

static Unit *read_from_package(SplitUnits *units, Dwarf_Die *skeleton, uint64_t id, Dwarf_Die *die) {
    if (!units->has_tried_package) {
        g_autofree char *path = g_strconcat(units->module_path, ".dwp", NULL);
        units->package = debug_file_open(path);
        units->has_tried_package = true;
    }
    return units->package ? read_unit(units->package, skeleton, id, die) : NULL;
}

static Unit *read_from_own_file(const char *path, Dwarf_Die *skeleton, uint64_t id, Dwarf_Die *die) {
    DebugFile *file = debug_file_open(path);
    Unit *unit = file ? read_unit(file, skeleton, id, die) : NULL;
    if (!unit) {
        debug_file_free(file);
        return NULL;
    }
    /* All that is needed has been read, and a large program has more units than we may have descriptors. */
    close(file->fd);
    file->fd = -1;
    unit->own_file = file;
    return unit;
}

bool split_units_find(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    uint64_t id;
    if (!name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0)
        return false;
    g_autofree char *home = g_path_get_dirname(units->module_path);
    g_autofree char *base_name = g_path_get_basename(name);
    g_autofree char *build_folder = g_canonicalize_filename(built_in ? built_in : ".", *home == '/' ? home : NULL);
    g_autofree char *as_built = g_canonicalize_filename(name, build_folder);
    g_autofree char *moved_along = g_build_filename(home, name, NULL);
    g_autofree char *beside = g_build_filename(home, base_name, NULL);
    const char *paths[] = {as_built, moved_along, beside};
    Unit *unit = read_from_package(units, skeleton, id, die);
    for (size_t i = 0; i < G_N_ELEMENTS(paths) && !unit; i++)
        unit = read_from_own_file(paths[i], skeleton, id, die);
    if (unit)
        g_ptr_array_add(units->units, unit);
    return unit;
}
