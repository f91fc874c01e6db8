#include "client/shim/core/seccomp_filter.h"

#include <stdbool.h>

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t jump_distance(struct sock_filter step, uint32_t a, uint32_t b) {
    unsigned test = BPF_OP(step.code);
    bool holds = test == BPF_JEQ ? a == b : test == BPF_JGT ? a > b : test == BPF_JGE ? a >= b : a & b;
    return test == BPF_JA ? step.k : holds ? step.jt : step.jf;
}

static uint32_t load(struct sock_filter step, const uint32_t *memory, const struct seccomp_data *call) {
    uint32_t word = 0;
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        if (step.k <= sizeof *call - sizeof word)
            __builtin_memcpy(&word, (const char *)call + step.k, sizeof word);
        return word;
    case BPF_MEM:
        return memory[step.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *call;
    default:
        return step.k;
    }
}

uint32_t seccomp_filter_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call) {
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (size_t at = 0; at < length; at++) {
        struct sock_filter step = program[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            a = load(step, memory, call);
            break;
        case BPF_LDX:
            x = load(step, memory, call);
            break;
        case BPF_ST:
            memory[step.k % BPF_MEMWORDS] = a;
            break;
        case BPF_STX:
            memory[step.k % BPF_MEMWORDS] = x;
            break;
        case BPF_ALU:
            a = calculate(BPF_OP(step.code), a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? a : step.k;
        default:
            a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}
