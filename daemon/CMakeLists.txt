file(GLOB_RECURSE daemon_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM daemon_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

add_library(daemon_parts STATIC ${daemon_sources})
# libiberty is for its demangler.
find_library(iberty_library iberty REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
target_link_libraries(daemon_parts PUBLIC schema PkgConfig::daemon_libraries PkgConfig::zstd ${pfm_library}
                      ${iberty_library})

add_executable(profd main.c)
target_link_libraries(profd daemon_parts)
install(TARGETS profd DESTINATION bin)
