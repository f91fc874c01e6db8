file(GLOB_RECURSE daemon_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM daemon_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

add_library(daemon_parts STATIC ${daemon_sources})
# libstdc++ is for __cxa_demangle; its soname is given because clang does not search gcc's folder for every version.
target_link_libraries(daemon_parts PUBLIC schema PkgConfig::daemon_libraries ${pfm_library} :libstdc++.so.6)

add_executable(profd main.c)
target_link_libraries(profd daemon_parts)
install(TARGETS profd DESTINATION bin)
