# find_package(profshim) gives:
#   profshim_instrument(TARGET [BLOCKS])  builds the target's C, C++ and Fortran with the flags from `profctl flags`
#   profshim::profshim                    the library and its header alone, for regions, tags and values
#   profshim::profctl                     the command
get_filename_component(profshim_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET profshim::profshim)
    add_library(profshim::profshim SHARED IMPORTED)
    set_target_properties(profshim::profshim PROPERTIES IMPORTED_LOCATION "${profshim_prefix}/lib/libprofshim.so.1"
                          IMPORTED_SONAME libprofshim.so.1 INTERFACE_INCLUDE_DIRECTORIES "${profshim_prefix}/include")
    add_executable(profshim::profctl IMPORTED)
    set_target_properties(profshim::profctl PROPERTIES IMPORTED_LOCATION "${profshim_prefix}/bin/profctl")
endif()

function(profshim_instrument target)
    if(NOT ARGN STREQUAL "" AND NOT ARGN STREQUAL "BLOCKS")
        message(FATAL_ERROR "profshim_instrument() takes one target, and then perhaps BLOCKS, but not '${ARGN}'")
    endif()
    string(REPLACE BLOCKS --blocks blocks "${ARGN}")
    get_target_property(profctl profshim::profctl IMPORTED_LOCATION)
    foreach(language C CXX Fortran)
        if(NOT CMAKE_${language}_COMPILER_LOADED)
            continue()
        endif()
        execute_process(COMMAND "${profctl}" flags --compile --cc "'${CMAKE_${language}_COMPILER}'" ${blocks}
                        OUTPUT_VARIABLE flags ERROR_VARIABLE problem RESULT_VARIABLE status)
        if(NOT status EQUAL 0)
            message(FATAL_ERROR "${problem}")
        endif()
        separate_arguments(flags UNIX_COMMAND "${flags}")
        list(FILTER flags INCLUDE REGEX "^-[fgmW]")
        foreach(flag IN LISTS flags)
            target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${flag}>")
            list(APPEND code_flags "$<$<LINK_LANGUAGE:${language}>:${flag}>")
        endforeach()
    endforeach()
    # Properties, since target_link_libraries() must be called in one style throughout, and the target's is not known.
    # The library stands between the flags that keep it, and whatever links a static library gets all three.
    set(link -Wl,--eh-frame-hdr,-u,__cyg_profile_func_enter,-z,now,--push-state,--no-as-needed profshim::profshim -Wl,--pop-state)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${link})
    target_link_options(${target} PRIVATE ${code_flags}) # with link-time optimisation, gcc adds some hooks only then
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:${link}>")
        target_link_options(${target} INTERFACE ${code_flags})
    endif()
endfunction()
