file(GLOB_RECURSE profctl_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM profctl_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS export/pprof.proto
                   COMMAND ${protoc_c} --c_out=. -I${CMAKE_CURRENT_SOURCE_DIR}/export pprof.proto VERBATIM)
add_library(pprof_messages STATIC pprof.pb-c.c)
target_include_directories(pprof_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pprof_messages PUBLIC PkgConfig::export_libraries)

add_library(profctl_parts STATIC ${profctl_sources})
target_link_libraries(profctl_parts PUBLIC schema pprof_messages PkgConfig::profctl_libraries ${pfm_library})

add_executable(profctl main.c)
target_link_libraries(profctl profctl_parts)
install(TARGETS profctl DESTINATION bin)
add_subdirectory(report)
