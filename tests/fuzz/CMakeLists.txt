# A trial takes any bytes. The fuzzers get them from libFuzzer, and the unit tests from a seed.
add_library(fuzz_trials STATIC import_trial.c made_module.c made_region.c message_trial.c planner_trial.c
            region_trial.c)
target_link_libraries(fuzz_trials PUBLIC daemon_parts profctl_parts)

add_custom_target(fuzzers)
foreach(fuzzer fuzz_import fuzz_messages fuzz_planner fuzz_region)
    if(PROFD_FUZZ)
        add_executable(${fuzzer} ${fuzzer}.c)
        target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${fuzzer})
    else()
        add_library(${fuzzer} OBJECT ${fuzzer}.c) # so that every build compiles it and lint finds its flags
    endif()
    target_link_libraries(${fuzzer} fuzz_trials)
endforeach()
