/* The tracer: `profd trace`, which `profctl record` starts for --trace and --capture.
 *
 * It prints its key on a line once it is ready. It then takes the orders of schema/wire/trace.h on its standard input,
 * and answers each with a line. When that input ends, so does it, after taking its probes out of running processes. */
#pragma once

int tracer_main(int argc, char **argv); /* returns the exit status */
