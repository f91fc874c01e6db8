add_subdirectory(fuzz)
if(PROFD_FUZZ)
    return()
endif()

pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC schema PkgConfig::criterion)
# The end-to-end tests use an installed copy, which `./dev test` puts here.
target_compile_definitions(test_support PUBLIC TEST_PREFIX="${PROJECT_BINARY_DIR}/installed"
                           TEST_SOURCE="${PROJECT_SOURCE_DIR}")

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests test_support fuzz_trials profctl_parts)

file(GLOB e2e_sources CONFIGURE_DEPENDS e2e/*.c)
add_executable(e2e_tests ${e2e_sources})
target_link_libraries(e2e_tests test_support fuzz_trials PkgConfig::profctl_libraries)
