# Language level, warnings, hardening and instrumentation for every target.

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_C_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=2")
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG -D_FORTIFY_SOURCE=2")

include(CheckPIESupported)
check_pie_supported()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fstack-protector-strong -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wvla -Wconversion
                    -Wno-sign-conversion -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fvisibility=hidden;-ffunction-sections>")
if(CMAKE_C_COMPILER_ID MATCHES Clang)
    # talloc's macros use the first, and clang-format makes the second when it splits a long string in a list.
    add_compile_options(-Wno-gnu-statement-expression -Wno-string-concatenation)
endif()
if(NOT APPLE)
    add_link_options(LINKER:-z,relro,-z,now,--as-needed,--gc-sections)
    # Loading the shared C++ library would slow every start, for the sake of one file that reads TOML.
    if(NOT PGSOUNDER_SANITIZE)
        add_link_options(-static-libstdc++ -static-libgcc)
    endif()
endif()

if(PGSOUNDER_TESTS)
    add_compile_options(-Werror)
endif()
if(PGSOUNDER_FUZZ)
    set(PGSOUNDER_SANITIZE address,undefined)
    add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link)
endif()
if(PGSOUNDER_SANITIZE)
    add_compile_options(-fsanitize=${PGSOUNDER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${PGSOUNDER_SANITIZE})
endif()
if(PGSOUNDER_COVERAGE)
    add_compile_options(--coverage -fprofile-update=atomic)
    add_link_options(--coverage)
endif()
