/* The callbacks of -fsanitize-coverage, doing nothing. */
#define EMPTY(name) \
    void __sanitizer_cov_trace_##name(void) {}

// clang-format off
EMPTY(pc) EMPTY(pc_indir) EMPTY(switch) EMPTY(div4) EMPTY(div8) EMPTY(cmpf) EMPTY(cmpd)
EMPTY(cmp1) EMPTY(cmp2) EMPTY(cmp4) EMPTY(cmp8) EMPTY(const_cmp1) EMPTY(const_cmp2) EMPTY(const_cmp4) EMPTY(const_cmp8)
