# Read by cpack. dpkg-shlibdeps finds the linked libraries; this adds the packages of those that are loaded on first use.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()
foreach(library IN LISTS CPACK_PGSOUNDER_LOADED_LIBRARIES)
    execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "^[^:]+" package "${owner}")
    list(APPEND packages ${package})
endforeach()
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
