#include "client/profctl/analysis/own_code.h"

#include <string.h>

bool function_is_kernel(const TreeFunction *function) { return g_strcmp0(function->module, "[kernel]") == 0; }

const char *name_after_return_type(const char *name) {
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && (depth || (*at != '(' && !g_str_has_prefix(at, "operator"))); at++) {
        depth += (*at == '<') - (*at == '>');
        start = *at == ' ' && !depth ? at + 1 : start;
    }
    return start;
}

bool function_is_library(const TreeFunction *function) {
    const char *name = name_after_return_type(function->name);
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::") ||
           g_str_has_prefix(name, "__gthread") || (function->file && strstr(function->file, "/include/c++/"));
}

bool function_is_system(const TreeFunction *function) {
    static const char *const modules[] = {"libc.so", "libc-2", "libpthread", "libstdc++", "libprofshim", "ld-", "["};
    for (size_t i = 0; function->module && i < G_N_ELEMENTS(modules); i++)
        if (g_str_has_prefix(function->module, modules[i]))
            return !g_str_equal(function->module, "[jit]") && !g_str_equal(function->module, "[region]");
    return function_is_library(function);
}

bool function_is_unnamed(const TreeFunction *function) { return strstr(function->name, "+0x"); }
