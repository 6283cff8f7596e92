cmake_minimum_required(VERSION 3.18)
project(dbassay VERSION 0.1.0 LANGUAGES C)

option(DBASSAY_TESTS "Build the tests" OFF)
option(DBASSAY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DBASSAY_STRICT "Treat warnings as errors" OFF)
option(DBASSAY_FUZZ "Build the fuzz targets with libFuzzer; needs clang and DBASSAY_TESTS" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(DEPS REQUIRED IMPORTED_TARGET glib-2.0 sqlite3 libpq libmariadb yaml-0.1 jansson libpcre2-8 z3 openssl
                  libxml-2.0 libcurl)

# Fused multiply-add would make the same seed give other bytes on other processors.
add_compile_options(-ffp-contract=off)
if(DBASSAY_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=address,undefined)
endif()
if(DBASSAY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Every test program would repeat the optimisation of the whole library.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT DBASSAY_TESTS)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

set(WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
             -Wwrite-strings -Wundef -Wno-overlength-strings $<$<BOOL:${DBASSAY_STRICT}>:-Werror>)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "src/cli/main\\.c$")
add_library(core STATIC ${SOURCES})
target_include_directories(core PUBLIC src)
target_compile_definitions(core PUBLIC _GNU_SOURCE PCRE2_CODE_UNIT_WIDTH=8 DBASSAY_VERSION="${PROJECT_VERSION}")
target_compile_options(core PRIVATE ${WARNINGS})
target_link_libraries(core PUBLIC PkgConfig::DEPS Threads::Threads m)

add_executable(dbassay src/cli/main.c)
target_compile_options(dbassay PRIVATE ${WARNINGS})
target_link_libraries(dbassay PRIVATE core)
install(TARGETS dbassay)

add_subdirectory(runtime)
add_subdirectory(instrument)
add_subdirectory(packaging)

if(DBASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
