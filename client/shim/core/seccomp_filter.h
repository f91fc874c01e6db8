/* Runs a seccomp filter as the kernel would. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the SECCOMP_RET_ value. A program that the kernel would not accept gives SECCOMP_RET_KILL_THREAD. */
uint32_t seccomp_filter_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call);
