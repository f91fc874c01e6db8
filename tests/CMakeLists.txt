add_subdirectory(fuzz)
if(PROFD_FUZZ)
    return()
endif()

pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC schema PkgConfig::criterion)
target_compile_options(test_support PUBLIC -O0) # tests take longer to optimise than to run
# The end-to-end tests use an installed copy, which `./dev test` puts here.
target_compile_definitions(test_support PUBLIC TEST_PREFIX="${PROJECT_BINARY_DIR}/installed"
                           TEST_SOURCE="${PROJECT_SOURCE_DIR}")

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
set(shim ${PROJECT_SOURCE_DIR}/client/shim)
add_executable(unit_tests ${unit_sources} ${shim}/core/seccomp_filter.c ${shim}/heap/arch/x86_64/decode.c
               ${shim}/heap/arch/x86_64/entry_patch.c)
target_link_libraries(unit_tests test_support fuzz_trials profctl_parts)

file(GLOB e2e_sources CONFIGURE_DEPENDS e2e/*.c)
add_executable(e2e_tests ${e2e_sources})
target_link_libraries(e2e_tests test_support fuzz_trials PkgConfig::profctl_libraries)

add_executable(watched_days support/watched_days/main.c)
target_link_libraries(watched_days schema)
add_dependencies(e2e_tests watched_days)

# A profctl with one more migration, to which today's databases are of an older format.
foreach(variable migration_strings view_strings format_version)
    get_directory_property(${variable} DIRECTORY ${PROJECT_SOURCE_DIR}/schema DEFINITION ${variable})
endforeach()
math(EXPR format_version "${format_version} + 1")
string(APPEND migration_strings "\"CREATE TABLE later (function_id, name); INSERT INTO later (function_id, name) SELECT id, name FROM functions\"")
configure_file(${PROJECT_SOURCE_DIR}/schema/store/sql_files.c.in later_sql_files.c @ONLY)
add_executable(later_profctl ${PROJECT_SOURCE_DIR}/client/profctl/main.c ${CMAKE_CURRENT_BINARY_DIR}/later_sql_files.c)
target_link_libraries(later_profctl profctl_parts)
add_dependencies(e2e_tests later_profctl)
target_compile_definitions(e2e_tests PRIVATE LATER_PROFCTL="$<TARGET_FILE:later_profctl>")

add_executable(simulate_week bench/simulate_week.c)
target_link_libraries(simulate_week daemon_parts)
