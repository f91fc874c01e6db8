# The prefix can still change at install time, so the units get their path then.
install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    foreach(unit profd.service profd@.service host/profd.service profd-push.service profd-push@.service)
        configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/\${unit}.in\" \"${CMAKE_CURRENT_BINARY_DIR}/\${unit}\" @ONLY)
    endforeach()")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profd.service profd.socket ${CMAKE_CURRENT_BINARY_DIR}/profd-push.service
        DESTINATION lib/systemd/user)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/profd@.service profd@.socket ${CMAKE_CURRENT_BINARY_DIR}/profd-push@.service
              ${CMAKE_CURRENT_BINARY_DIR}/host/profd.service host/profd.socket
        DESTINATION lib/systemd/system)
