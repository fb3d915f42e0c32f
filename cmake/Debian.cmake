# `cpack` in the build folder makes the .deb.

set(PGSOUNDER_MAINTAINER "OWNER <OWNER@example.invalid>" CACHE STRING "The maintainer that the .deb names")
set(debian ${PROJECT_SOURCE_DIR}/packaging/debian)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "${PGSOUNDER_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION "Lets an AI assistant or a person ask a PostgreSQL database what the data says
and why it is slow. It never writes. It serves the Model Context Protocol on
stdio or HTTP, and runs each of its tools from the command line.")
set(CPACK_PRE_BUILD_SCRIPTS ${debian}/arrange.cmake)
file(STRINGS ${loaded_libraries_file} CPACK_PGSOUNDER_LOADED_LIBRARIES)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS postgresql) # for the demo
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PROJECT_CONFIG_FILE ${debian}/depends.cmake)

include(CPack)
