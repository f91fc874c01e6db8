# The programs' pages are their --help between a head and a foot, so that the two cannot differ.
foreach(program profd profctl)
    add_custom_command(OUTPUT ${program}.1
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/from_help.sh $<TARGET_FILE:${program}> ${PROJECT_VERSION} > ${program}.1
        DEPENDS ${program} manual/from_help.sh manual/${program}.head manual/programs.foot)
endforeach()
configure_file(manual/libprofshim.3.in libprofshim.3 @ONLY)

foreach(page profd.1 profctl.1 libprofshim.3)
    add_custom_command(OUTPUT ${page}.gz COMMAND gzip -9nkf ${page} DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${page})
    list(APPEND pages ${page}.gz)
    string(REGEX MATCH "[0-9]$" section ${page})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}.gz DESTINATION share/man/man${section})
endforeach()
add_custom_target(manual ALL DEPENDS ${pages})

foreach(program profd profctl)
    install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${program})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/profd)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION share/doc/profd)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/profd RENAME copyright)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(profshimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES profshimConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/profshimConfigVersion.cmake DESTINATION lib/cmake/profshim)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The profd project <profd@example.invalid>" CACHE STRING "Who answers for the package")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "sampling and tracing profiler for native programs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "profd samples any program, and counts and times every call in one built with\nits flags. It keeps the result in one SQLite file, and says why slow calls\nwere slow.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, gcc | clang, libc6-dbg")
set(CPACK_STRIP_FILES ON)
# The units have the prefix in them, so the files must be installed under the real one.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_OUTPUT_CONFIG_FILE ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
include(CPack)
