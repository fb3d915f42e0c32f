# Libraries that only the HTTP server and tracing need. They are compiled against, but opened at run time, so that a
# stdio or command-line process never pays for them.

# Defines PGSOUNDER_<NAME>_FILE as what dlopen() is given; a cache variable of that name overrides it. On Linux this is
# the soname, so that the executable's RUNPATH applies.
function(load_on_first_use target name package)
    pkg_check_modules(${name} REQUIRED ${package})
    list(GET ${name}_LINK_LIBRARIES 0 path)
    get_filename_component(stem ${path} NAME_WE)
    if(NOT APPLE)
        file(REAL_PATH ${path} path)
        string(REGEX MATCH "[^/]+\\.so(\\.[0-9]+)?" file ${path})
    elseif(path MATCHES "\\.dylib$")
        set(file ${path})
    else()
        set(file ${stem}.dylib) # part of the system, which ships only a stub to link against
    endif()
    set(PGSOUNDER_${name}_FILE ${file} CACHE STRING "The file that ${package} is loaded from at run time")
    target_compile_definitions(${target} PRIVATE PGSOUNDER_${name}_FILE="${PGSOUNDER_${name}_FILE}")
    target_include_directories(${target} SYSTEM PRIVATE ${${name}_INCLUDE_DIRS})
    target_link_libraries(${target} PUBLIC ${CMAKE_DL_LIBS})
endfunction()
