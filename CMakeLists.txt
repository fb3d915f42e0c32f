cmake_minimum_required(VERSION 3.20)
project(pgsounder VERSION 0.2.0 DESCRIPTION "Read-only PostgreSQL answers and diagnosis, over MCP or in a terminal"
        LANGUAGES C CXX)

option(PGSOUNDER_TESTS "Build the unit tests and treat warnings as errors" OFF)
set(PGSOUNDER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(PGSOUNDER_FUZZ "Build the libFuzzer targets, with the sanitizers; needs clang" OFF)
option(PGSOUNDER_COVERAGE "Record line coverage" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Flags.cmake)
include(cmake/LoadedLibraries.cmake)
include(cmake/Statements.cmake)
include(cmake/Page.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libpq>=14 talloc jansson libcrypto libxxhash)
pkg_check_modules(TOML REQUIRED tomlplusplus>=3)
find_path(UTHASH_INCLUDE_DIR utlist.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.c ${PROJECT_SOURCE_DIR}/src/cli/no_unwinding.c)

# The system maps a program in large pieces. With the areas' code apart from what every call runs, a server that only
# answers queries maps half as much. So the program is linked from the objects, in this order.
set(area_sources ${sources})
list(FILTER area_sources INCLUDE REGEX
     "/(health|workload|plan|index|rewrite|history|migration|profile|structure|ddl|scope|store|http|auth)/[^/]*$")
list(REMOVE_ITEM sources ${area_sources})

add_library(core STATIC ${sources} ${area_sources})
embed_statements(core)
embed_page(core)
target_include_directories(core PUBLIC src)
target_include_directories(core SYSTEM PUBLIC ${UTHASH_INCLUDE_DIR} PRIVATE ${TOML_INCLUDE_DIRS})
target_compile_definitions(core PUBLIC PGSOUNDER_VERSION="${PROJECT_VERSION}")
target_compile_options(core PRIVATE $<$<COMPILE_LANGUAGE:C>:-include${PROJECT_SOURCE_DIR}/src/base/banned.h>)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES Threads::Threads m)
load_on_first_use(core MICROHTTPD libmicrohttpd>=0.9.74)
load_on_first_use(core JOSE jose)
load_on_first_use(core CURL libcurl)
load_on_first_use(core SQLITE sqlite3>=3.31)

add_executable(pgsounder src/cli/main.c src/cli/no_unwinding.c $<TARGET_OBJECTS:core>)
target_link_libraries(pgsounder PRIVATE core)
if(NOT APPLE)
    target_link_options(pgsounder PRIVATE LINKER:--export-dynamic-symbol=_gnutls_global_init_skip
                        LINKER:--defsym=_dl_find_object=find_no_object)
endif()

# Installing runs the program, for its manual and completions. An instrumented build is only for tests.
if(NOT PGSOUNDER_SANITIZE AND NOT PGSOUNDER_COVERAGE)
    include(cmake/Install.cmake)
    if(NOT APPLE)
        include(cmake/Debian.cmake)
    endif()
endif()

if(PGSOUNDER_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
if(PGSOUNDER_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
