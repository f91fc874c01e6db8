/* Asks programs to sample themselves with timers, if the kernel refuses this daemon perf events. See wire/timers.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool timer_offer_is_needed(void);
/* `rate_hz` is for linked programs, and may be 0. `profctl record` puts its own in. */
void timer_offer_publish(const char *socket_path, uint32_t rate_hz);
void timer_offer_withdraw(const char *socket_path);
