file(GLOB_RECURSE profctl_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM profctl_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

add_library(profctl_parts STATIC ${profctl_sources})
target_link_libraries(profctl_parts PUBLIC schema PkgConfig::profctl_libraries ${pfm_library})

add_executable(profctl main.c)
target_link_libraries(profctl profctl_parts)
install(TARGETS profctl DESTINATION bin)
