#include "daemon/attribute/allocator_frames.h"

static bool matches_any(const char *const *patterns, const char *text) {
    while (text && *patterns && !g_pattern_match_simple(*patterns, text))
        patterns++;
    return text && *patterns;
}

bool allocator_frames_pass_on(const Frame *frame) {
    static const char *const names[] = {"operator new*", "*reallocarray",
                                        /* C++ without optimisation */
                                        "std::allocator*::allocate*", "std::__new_allocator<*",
                                        "__gnu_cxx::new_allocator<*", "std::__1::allocator*::allocate*",
                                        "*std::__1::__libcpp_allocate*", "*std::__1::__libcpp_operator_new*",
                                        /* Rust */
                                        "*__rust_*alloc*", "*__rdl_*alloc*", "*__rg_*alloc*", "alloc::alloc::*",
                                        "<alloc::alloc::Global*", "std::sys::*alloc::*", "*GlobalAlloc*", NULL};
    /* Inlined, a library's containers would hide the program's line. */
    static const char *const libraries[] = {"*/include/c++/*", "/rustc/*/library/*", "*/rustlib/src/rust/library/*",
                                            "/usr/src/rustc-*/library/*", NULL};
    return matches_any(names, frame->function->name) || (frame->is_inlined && matches_any(libraries, frame->line.file));
}

bool allocator_frames_map(const Frame *frame) {
    static const char *const modules[] = {"libjemalloc*", "libtcmalloc*", "libmimalloc*", NULL};
    static const char *const names[] = {
        "*pages_map", "*pages_boot", "*pages_commit*", "*pages_purge*", "MmapSysAllocator::*",
        "*_mi_os_*",  "mi_os_*",     "sysmalloc*",     "*new_heap",     "shrink_heap",
        NULL};
    return matches_any(modules, frame->function->module->name) || matches_any(names, frame->function->name);
}
