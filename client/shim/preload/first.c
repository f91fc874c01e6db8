/* A library that the loader starts before all others, and so before the program's .preinit_array. It has the shim put
 * its probes in by then. The shim itself must not start so early, since libc and the sanitizers are not ready. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((weak)) void __gmon_start__(int count, char **arguments, char **environment);
__attribute__((weak)) void __sanitizer_set_report_path(const char *path);

__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
    if (__gmon_start__ && !__sanitizer_set_report_path)
        __gmon_start__(count, arguments, environment);
}
// NOLINTEND(bugprone-reserved-identifier)
