#include "daemon/tracer/program.h"

#include "daemon/symbols/code_map.h"
#include "daemon/symbols/sections.h"
#include "schema/arch/machine.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    bool is_elf, is_native, is_go, may_bring_more_code;
    char *loader; /* NULL if it has none */
} Program;

static gboolean brings_code(void *slot, void *name, void *unused) {
    (void)slot, (void)unused;
    static const char *const names[] = {"dlopen",       "dlmopen", "fexecve", "posix_spawn",
                                        "posix_spawnp", "system",  "popen",   NULL};
    return name && (g_strv_contains(names, name) || g_str_has_prefix(name, "execl") || g_str_has_prefix(name, "execv"));
}

static Program read_program(const char *path, bool minds_imports) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header = {0};
    GElf_Phdr segment;
    Program program = {.is_elf = gelf_getehdr(elf, &header)};
    program.is_native = header.e_machine == MACHINE_ELF_NUMBER && header.e_ident[EI_CLASS] == ELFCLASS64;
    program.is_go = sections_named(elf, ".gopclntab", &(GElf_Shdr){0});
    for (int i = 0; !program.loader && gelf_getphdr(elf, i, &segment); i++) {
        const Elf_Data *name = segment.p_type == PT_INTERP
                                   ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE)
                                   : NULL;
        program.loader = name ? g_strndup(name->d_buf, name->d_size) : NULL;
    }
    g_autoptr(GHashTable) imports = program.is_native && minds_imports ? code_map_imports(elf) : NULL;
    program.may_bring_more_code = imports && g_hash_table_find(imports, brings_code, NULL);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return program;
}

/* Returns whether any of them may load or start other code. */
static bool choose_in_libraries(const char *loader, const char *path, Choices *choices) {
    g_autofree char *list = NULL, *complaints = NULL;
    g_spawn_sync(NULL, (char *[]){(char *)loader, "--list", (char *)path, NULL}, NULL, G_SPAWN_DEFAULT, NULL, NULL,
                 &list, &complaints, NULL, NULL);
    g_autoptr(GRegex) line = g_regex_new("=> (.+) \\(0x[0-9a-f]+\\)$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool may_bring_more_code = !list || !*list;
    for (g_regex_match(line, list ?: "", 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *library = g_match_info_fetch(match, 1);
        choices_for_file(choices, library, false);
        may_bring_more_code |= read_program(library, true).may_bring_more_code;
    }
    return may_bring_more_code;
}

bool program_check(const char *path, Choices *choices, GError **error) {
    g_autofree char *real_path = realpath(path, NULL);
    Program program = read_program(path, choices_reach_libraries(choices));
    g_autofree char *loader = program.loader;
    const char *kind = !program.is_native          ? "a 32-bit program"
                       : program.is_go && !loader  ? "written in Go"
                       : !loader                   ? "linked statically"
                       : strstr(loader, "ld-musl") ? "built for musl"
                                                   : NULL;
    if (program.is_elf && kind)
        g_message("%s is %s, so it cannot be traced and is only sampled", path, kind);
    if (kind || !real_path)
        return true;
    choices_for_file(choices, real_path, true);
    if (choices_reach_libraries(choices))
        program.may_bring_more_code |= choose_in_libraries(loader, real_path, choices);
    g_autoptr(GError) mismatch = NULL;
    if (choices_check(choices, &mismatch))
        return true;
    if ((!program.may_bring_more_code && !choices_have_match(choices)) || mismatch->code == PROFD_ERROR_USAGE)
        return fail_usage(error, "%s", mismatch->message);
    g_message("%s", mismatch->message);
    if (program.may_bring_more_code)
        g_message("going on, since it may match in what the program loads or starts");
    return true;
}
