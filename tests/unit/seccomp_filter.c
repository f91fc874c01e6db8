#include "client/shim/core/seccomp_filter.h"

#include <criterion/criterion.h>

#define RUN(program, ...) \
    seccomp_filter_run(program, sizeof(program) / sizeof *(program), &(struct seccomp_data){__VA_ARGS__})

Test(seccomp_filter, decides_by_the_number_and_the_arguments) {
    const struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 10, 0, 4),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 10, 4, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 4, 2, 0),
        BPF_STMT(BPF_JMP | BPF_JA, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    cr_assert_eq(RUN(program, .nr = 9), SECCOMP_RET_ALLOW);
    cr_assert_eq(RUN(program, .nr = 10, .args[2] = 3), SECCOMP_RET_ALLOW);
    cr_assert_eq(RUN(program, .nr = 10, .args[2] = 7), SECCOMP_RET_TRAP);
    cr_assert_eq(RUN(program, .nr = 11), SECCOMP_RET_TRAP);
}

Test(seccomp_filter, calculates_with_both_registers_and_memory) {
    const struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),  BPF_STMT(BPF_ST, 3),           BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 4),
        BPF_STMT(BPF_MISC | BPF_TAX, 0),        BPF_STMT(BPF_LD | BPF_MEM, 3), BPF_STMT(BPF_ALU | BPF_OR | BPF_X, 0),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, 1), BPF_STMT(BPF_RET | BPF_A, 0),
    };
    cr_assert_eq(RUN(program, .nr = 7), 0x76);
}

Test(seccomp_filter, a_program_that_runs_off_its_end_kills) {
    const struct sock_filter program[] = {BPF_STMT(BPF_JMP | BPF_JA, 100),
                                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    cr_assert_eq(RUN(program, .nr = 1), SECCOMP_RET_KILL_THREAD);
}
