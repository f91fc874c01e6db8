#include "tests/support/sandbox.h"

SANDBOXED(package);

Test(package, the_deb_names_its_libraries_and_does_the_main_job) {
    must("cpack --config " TEST_PREFIX "/../CPackConfig.cmake -B . && dpkg-deb -x profd_*_amd64.deb root");
    const char *depends = must("dpkg-deb -f profd_*.deb Depends");
    g_auto(GStrv) needed =
        g_strsplit(must("readelf -d root/usr/bin/* | grep -oP 'Shared library: \\[\\K[^]]+' | sort -u"), "\n", -1);
    for (char **library = needed; *library; library++)
        assert_contains(depends, must("dpkg -S '*/x86_64-linux-gnu/%s' | sed -n 1p | cut -d: -f1", *library));
    assert_text(must("grep -h ExecStart root/usr/lib/systemd/*/*.service | cut -d' ' -f1 | sort -u"),
                "ExecStart=\"/usr/bin/profctl\"\nExecStart=\"/usr/bin/profd\"");
    assert_text(must("dpkg-deb -c profd_*.deb | sed '\\, ./usr/,d'"), "");
    assert_text(must("PATH=$PWD/root/usr/bin:/usr/bin:/bin; gcc -O2 $PROGRAMS/cases/nesting.c $(profctl flags)"
                     " && profd start >log && ./a.out;"
                     " profctl query top functions --sort calls --limit 1 --format csv | cut -d, -f3,7 | tail -1;"
                     " profd stop >log"),
                "leaf,1010");
}

Test(package, the_manual_pages_have_every_option_and_function_and_no_fault) {
#define PAGE(name) "MANWIDTH=200 man --warnings -M " TEST_PREFIX "/share/man " name
    assert_text(must(PAGE("profctl profd libprofshim") " 2>&1 >pages"), "");
    assert_text(
        must(
            "{ profd --help; for verb in record query diff export; do profctl $verb --help; done; } |"
            " grep -oP ' --(?!help)[a-z-]+' | while read -r option; do grep -q -e $option pages || echo $option; done"),
        "");
    assert_text(must("nm -D --defined-only " TEST_PREFIX "/lib/libprofshim.so | grep -oP 'profshim_(?!attach)\\w+' |"
                     " while read -r name; do grep -q $name pages || echo $name; done"),
                "");
}

Test(package, the_library_has_a_soname_and_exports_only_what_programs_call) {
    assert_contains(must("readelf -d " TEST_PREFIX "/lib/libprofshim.so"), "soname: [libprofshim.so.1]");
    assert_text(
        must("nm -D --defined-only " TEST_PREFIX "/lib/libprofshim.so | grep -v ' A ' | cut -d' ' -f3 | cut -d@ -f1 |"
             " grep -viP "
             "'^(__cyg_profile_func_|__(fentry|return)__$|__monstartup$|_mcleanup$|__sanitizer_cov_|__cxa_finalize$|"
             "_exit$|dlclose$|sigaction$|sigaltstack$|(pthread|thrd|timer)_create$|aio_|lio_|mq_notify$|getaddrinfo_a$|"
             "clone$|setns$|unshare$|__gmon_start__$|_dl_find_object$|profshim_attach$|"
             "f?exec[lv][a-z]*$|posix_spawnp?$|popen$|system$|prctl$|syscall$|pthread_(mutex|rwlock|cond)_|"
             "_?longjmp$|siglongjmp$|__longjmp_chk$|__cxa_begin_catch$|adprofileadj_|("
             "print)?profile\\w*_$)' |"
             " while read -r name; do grep -q \" $name(\" " TEST_PREFIX "/include/profshim.h || echo $name; done"),
        "");
}

static const char *complete(const char *words) {
    return must("bash -c 'source " TEST_PREFIX "/share/bash-completion/completions/profctl; COMP_WORDS=(\"$@\");"
                " COMP_CWORD=$(($# - 1)); _profd_complete $1; echo \"${COMPREPLY[*]}\"' - %s",
                words);
}

Test(package, bash_completes_verbs_subjects_options_runs_and_functions) {
    build("gcc", "cases/nesting.c", "");
    must("profctl record --no-sample --label 'a $(touch run)' ./nesting");
    assert_text(complete("profd st"), "start stop status");
    assert_text(complete("profctl --db x rec"), "record");
    assert_text(complete("profctl query top ''"), "functions commands modules");
    assert_text(complete("profctl query --limit 3 calle"), "callers callees");
    assert_text(complete("profctl query callers m"), "main middle");
    assert_text(complete("profctl query runs --format = j"), "json");
    assert_text(complete("profctl record --no-s"), "--no-sample");
    assert_text(complete("profctl query tree --run a"), "a\\ \\$\\(touch\\ run\\)");
    assert_text(complete("profctl record -- ./ne"), "");
    assert_text(complete("profctl export --format l"), "lcov llvm-sample");
    assert_text(complete("profctl report --diff 1"), "1");
    must("echo 'other 1' | profctl import /dev/stdin");
    assert_text(complete("profctl annotate --run 1 mi"), "middle");
    assert_text(complete("profctl query tree --metric co"), "counts");
    cr_assert_not(g_file_test("run", G_FILE_TEST_EXISTS));
}
