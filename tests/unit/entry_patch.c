/* The shim's own decoder, and how it moves the first instructions of an allocator's function. */
#include "client/shim/heap/entry_patch.h"

#include "client/shim/heap/arch/x86_64/decode.h"
#include "tests/support/sandbox.h"

#include <capstone/capstone.h>
#include <sys/mman.h>

/* Where a jump, a call or an operand that goes by the instruction's own address leads; 0 if it has none. */
static uint64_t target_of(csh capstone, const cs_insn *one) {
    const cs_x86 *parts = &one->detail->x86;
    for (const cs_x86_op *operand = parts->operands; operand < parts->operands + parts->op_count; operand++) {
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return one->address + one->size + (uint64_t)operand->mem.disp;
        if (operand->type == X86_OP_IMM && cs_insn_group(capstone, one, CS_GRP_BRANCH_RELATIVE))
            return (uint64_t)operand->imm;
    }
    return 0;
}

TestSuite(entry_patch, .init = sandbox_enter, .fini = sandbox_leave);

Test(entry_patch, the_decoder_agrees_with_capstone_on_three_allocators) {
    csh capstone;
    assert_number(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *one = cs_malloc(capstone);
    static const char *const libraries[] = {"libc.so.6", "libjemalloc.so", "libtcmalloc_minimal.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        must("objcopy -O binary -j .text $(gcc -print-file-name=%s) text", libraries[i]);
        g_autofree char *text = NULL;
        size_t size = 0, compared = 0;
        cr_assert(g_file_get_contents("text", &text, &size, NULL));
        for (size_t at = 0; at < size;) {
            const uint8_t *code = (const uint8_t *)text + at;
            Decoded own;
            cr_assert(decode_instruction(code, size - at, &own), "%s at %zx", libraries[i], at);
            /* Capstone lacks some of AVX-512, and counts the wait before an x87 instruction as a part of it. */
            if (cs_disasm_iter(capstone, &code, &(size_t){size - at}, &(uint64_t){at}, one) && text[at] != '\x9b') {
                uint64_t target = own.distance_size ? at + own.size + (uint64_t)own.distance : 0;
                if (own.size != one->size || target != target_of(capstone, one))
                    cr_assert_fail("%s at %zx: %s %s", libraries[i], at, one->mnemonic, one->op_str);
                compared++;
            }
            at += own.size;
        }
        cr_assert_gt(compared, size / 6);
    }
    cs_free(one, 1);
    cs_close(&capstone);
}

enum { FUNCTION_AT = 64, COPY_AT = 1024, REFUSED = -1 };

/* Moves the entry of a function of one number, overwrites it as a patch would, and calls the copy. */
static long call_moved(const char *code, size_t size, long argument) {
    uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(page, 0xcc, 4096);
    memcpy(page, (uint8_t[]){0x48, 0x8d, 0x04, 0x3f, 0xc3}, 5); /* twice: lea (%rdi,%rdi), %rax; ret */
    memcpy(page + 8, &(long){40}, sizeof(long));
    memcpy(page + FUNCTION_AT, code, size);
    if (!entry_patch_copy(page + FUNCTION_AT, size, page + COPY_AT))
        return REFUSED;
    memset(page + FUNCTION_AT, 0xcc, ENTRY_PATCH_BYTES);
    return ((long (*)(long))(page + COPY_AT))(argument);
}
#define CALL_MOVED(code, argument) call_moved(code, sizeof(code) - 1, argument)

Test(entry_patch, moved_instructions_still_reach_their_operands_and_targets) {
    /* mov forty(%rip), %rax; add %rdi, %rax; ret */
    assert_number(CALL_MOVED("\x48\x8b\x05\xc1\xff\xff\xff\x48\x01\xf8\xc3", 2), 42);
    /* call twice; inc %rax; ret */
    assert_number(CALL_MOVED("\xe8\xbb\xff\xff\xff\x48\xff\xc0\xc3", 2), 5);
    /* jmp twice, with padding after it */
    assert_number(CALL_MOVED("\xeb\xbe", 4), 8);
    /* test %rdi, %rdi; je 1f; lea 1(%rdi), %rax; ret; 1: mov $7, %eax; ret */
    static const char branches[] = "\x48\x85\xff\x74\x05\x48\x8d\x47\x01\xc3\xb8\x07\x00\x00\x00\xc3";
    assert_number(CALL_MOVED(branches, 0), 7);
    assert_number(CALL_MOVED(branches, 2), 3);
}

Test(entry_patch, an_entry_that_a_loop_goes_back_into_or_that_has_a_breakpoint_is_refused) {
    /* xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jne 1b; ret */
    assert_number(CALL_MOVED("\x31\xc0\x48\x01\xf8\x48\xff\xcf\x75\xf8\xc3", 3), REFUSED);
    assert_number(CALL_MOVED("\xcc\x48\x8d\x47\x01\xc3", 3), REFUSED);
}
