file(GLOB_RECURSE shim_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c *.S)
list(REMOVE_ITEM shim_sources preload/empty.c preload/first.c arch/x86_64/static_pie.S)

# The shim is a guest: always optimised, never sanitised or instrumented, and it leaves the vector registers alone.
# It binds its symbols at load time, since the lazy resolver needs more stack than a signal handler may have.
set(shim_options -O2 -fno-plt -fno-stack-protector -momit-leaf-frame-pointer -fno-sanitize=all)
set(integer_sources ${shim_sources})
list(REMOVE_ITEM integer_sources api/values.c blocks/operands.c)
set_source_files_properties(${integer_sources} PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)

# Linked against the real libc, the shim would ask for versions that an older glibc lacks. See libc.h.
add_library(unversioned_libc SHARED preload/empty.c)
set_target_properties(unversioned_libc PROPERTIES NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(unversioned_libc PRIVATE LINKER:-soname,libc.so.6)

add_library(profshim SHARED ${shim_sources})
target_compile_definitions(profshim PRIVATE PROFSHIM_SHARED)
target_link_options(profshim PRIVATE -fno-sanitize=all LINKER:-z,now LINKER:-z,nodelete -nodefaultlibs
                    LINKER:--no-as-needed $<TARGET_FILE:unversioned_libc>
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/profshim.map)
add_dependencies(profshim unversioned_libc)
target_link_libraries(profshim PRIVATE gcc)
set_target_properties(profshim PROPERTIES SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/profshim.map)

# In a static program there would be no next definition of the locks and jumps to pass a call on to.
# Only the shared shim is ever preloaded.
list(FILTER shim_sources EXCLUDE REGEX "/interposed.c|preload|timers|trace/")
add_library(profshim_static STATIC ${shim_sources} arch/x86_64/static_pie.S)
set_target_properties(profshim_static PROPERTIES OUTPUT_NAME profshim POSITION_INDEPENDENT_CODE ON
                      EXPORT_COMPILE_COMMANDS OFF)

foreach(library profshim profshim_static)
    target_compile_options(${library} PRIVATE ${shim_options})
    set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET hidden)
endforeach()

# `profctl record` preloads lib/profd/${PLATFORM}/libprofshim.so.1. glibc's loader puts the processor's name there, so
# that a 32-bit program gets an empty library. musl's does not, finds no such file, and goes on without a word.
# A shell or make that expands the path again leaves the name out, and gets an empty library that names the shim as its
# auxiliary filter. glibc then loads the shim in its place, and musl does not know of filters.
set(preloads ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/profd)
add_library(empty_32 MODULE preload/empty.c)
set_target_properties(empty_32 PROPERTIES OUTPUT_NAME profshim SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${preloads}/i686)
target_compile_options(empty_32 PRIVATE -m32)
target_link_options(empty_32 PRIVATE -m32)
add_library(shim_if_glibc MODULE preload/empty.c)
set_target_properties(shim_if_glibc PROPERTIES OUTPUT_NAME profshim SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${preloads})
configure_file(preload/auxiliary.txt auxiliary.txt COPYONLY) # in a file, where no build tool expands $ORIGIN
target_link_options(shim_if_glibc PRIVATE LINKER:@${CMAKE_CURRENT_BINARY_DIR}/auxiliary.txt)
# In the same way the shim brings this one along, but only from these folders. They are named by its search path, which
# a setuid program passes over, whereas $ORIGIN in the library's name would stop it from starting.
add_library(shim_first MODULE preload/first.c)
set_target_properties(shim_first PROPERTIES OUTPUT_NAME profshim-first LIBRARY_OUTPUT_DIRECTORY ${preloads})
target_link_options(shim_first PRIVATE LINKER:-z,initfirst)
target_link_options(profshim PRIVATE LINKER:--auxiliary=libprofshim-first.so,--enable-new-dtags)
set_target_properties(profshim PROPERTIES INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
foreach(library unversioned_libc empty_32 shim_if_glibc shim_first)
    target_compile_options(${library} PRIVATE -fno-sanitize=all)
    target_link_options(${library} PRIVATE -fno-sanitize=all -nostdlib)
endforeach()
file(MAKE_DIRECTORY ${preloads})
if(IS_SYMLINK ${preloads}/libprofshim.so.1) # of an earlier build; it would pass for an up-to-date library
    file(REMOVE ${preloads}/libprofshim.so.1)
endif()
file(CREATE_LINK i686 ${preloads}/i586 SYMBOLIC)
foreach(platform x86_64 haswell xeon_phi)
    file(MAKE_DIRECTORY ${preloads}/${platform})
    file(CREATE_LINK ../../libprofshim.so.1 ${preloads}/${platform}/libprofshim.so.1 SYMBOLIC)
    file(CREATE_LINK ../libprofshim-first.so ${preloads}/${platform}/libprofshim-first.so SYMBOLIC)
endforeach()
install(DIRECTORY ${preloads} DESTINATION lib)

install(DIRECTORY compiler/ DESTINATION include/profshim)
configure_file(profshim.pc.in profshim.pc @ONLY)
install(TARGETS profshim profshim_static DESTINATION lib)
install(FILES profshim.h DESTINATION include)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profshim.pc DESTINATION lib/pkgconfig)
