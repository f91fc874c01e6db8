file(GLOB_RECURSE profctl_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM profctl_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)

add_custom_command(OUTPUT pprof.pb-c.c pprof.pb-c.h DEPENDS output/export/pprof.proto
                   COMMAND ${protoc_c} --c_out=. -I${CMAKE_CURRENT_SOURCE_DIR}/output/export pprof.proto VERBATIM)
add_library(pprof_messages STATIC pprof.pb-c.c)
target_include_directories(pprof_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pprof_messages PUBLIC PkgConfig::export_libraries)

file(GLOB_RECURSE sql_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.sql)
foreach(sql_file ${sql_files})
    set(header ${PROJECT_BINARY_DIR}/generated/${sql_file}.h)
    get_filename_component(folder ${header} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/sql_header.awk ${PROJECT_SOURCE_DIR}/${sql_file})
    add_custom_command(OUTPUT ${header} DEPENDS ${inputs} COMMAND awk -f ${inputs} > ${header} VERBATIM)
    list(APPEND sql_headers ${header})
endforeach()
add_custom_target(sql_headers DEPENDS ${sql_headers})

add_library(profctl_parts STATIC ${profctl_sources})
add_dependencies(profctl_parts sql_headers)
target_include_directories(profctl_parts PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(profctl_parts PUBLIC schema pprof_messages PkgConfig::profctl_libraries ${pfm_library})

add_executable(profctl main.c)
target_link_libraries(profctl profctl_parts)
install(TARGETS profctl DESTINATION bin)
add_subdirectory(output)
