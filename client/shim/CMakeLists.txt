file(GLOB_RECURSE shim_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c *.S)

# The shim is a guest: always optimised, never sanitised or instrumented, and it leaves the vector registers alone.
# It binds its symbols at load time, since the lazy resolver needs more stack than a signal handler may have.
set(shim_options -O2 -fno-plt -fno-stack-protector -momit-leaf-frame-pointer -fno-sanitize=all)
set(integer_sources ${shim_sources})
list(REMOVE_ITEM integer_sources api/values.c blocks/operands.c)
set_source_files_properties(${integer_sources} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)

add_library(profshim SHARED ${shim_sources})
target_compile_definitions(profshim PRIVATE PROFSHIM_SHARED)
target_link_options(profshim PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/profshim.map)
set_target_properties(profshim PROPERTIES SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/profshim.map)

# In a static program there would be no next definition of the locks to pass a call on to.
list(REMOVE_ITEM shim_sources locks/interposed.c)
add_library(profshim_static STATIC ${shim_sources})
set_target_properties(profshim_static PROPERTIES OUTPUT_NAME profshim POSITION_INDEPENDENT_CODE ON
                      EXPORT_COMPILE_COMMANDS OFF)

foreach(library profshim profshim_static)
    target_compile_options(${library} PRIVATE ${shim_options})
    set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET hidden)
endforeach()

configure_file(profshim.pc.in profshim.pc @ONLY)
install(TARGETS profshim profshim_static DESTINATION lib)
install(FILES profshim.h DESTINATION include)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profshim.pc DESTINATION lib/pkgconfig)
