/* The numbers that DWARF, ELF and seccomp give to this machine's registers, relocations and system calls. */
#pragma once

#include <elf.h>
#include <linux/audit.h>

enum { MACHINE_FRAME_POINTER = 6, MACHINE_STACK_POINTER = 7, MACHINE_RETURN_ADDRESS = 16 };
enum { MACHINE_ELF_NUMBER = EM_X86_64 };

enum {
    MACHINE_RELOCATION_RELATIVE = R_X86_64_RELATIVE,
    MACHINE_RELOCATION_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    MACHINE_RELOCATION_GLOBAL = R_X86_64_GLOB_DAT,
    MACHINE_RELOCATION_THREAD_OFFSET = R_X86_64_TPOFF64,
};

#define MACHINE_SECCOMP_ARCH AUDIT_ARCH_X86_64
