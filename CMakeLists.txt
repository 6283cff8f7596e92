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

if(CMAKE_BUILD_TYPE STREQUAL "Release")
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

set(WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
             -Wwrite-strings -Wundef -Wno-overlength-strings $<$<BOOL:${DBASSAY_STRICT}>:-Werror>)

# Each file loads only the libraries that it calls.
add_link_options(LINKER:--as-needed)

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER SOURCES EXCLUDE REGEX "src/cli/main\\.c$")

# Makes a library of the remaining SOURCES that match.
function(dbassay_library target file pattern)
  set(own ${SOURCES})
  list(FILTER own INCLUDE REGEX "/src/(${pattern})[^/]*$")
  list(REMOVE_ITEM SOURCES ${own})
  set(SOURCES ${SOURCES} PARENT_SCOPE)
  add_library(${target} SHARED ${own})
  target_compile_options(${target} PRIVATE ${WARNINGS} -fno-semantic-interposition)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(${target} PUBLIC ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} DEFINE_SYMBOL "" LIBRARY_OUTPUT_DIRECTORY lib/dbassay
                                             BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} DESTINATION lib/dbassay)
endfunction()

# The modules hold what needs a library that is slow to load. The core calls them through base/runtime.h.
dbassay_library(proxy dbassay-proxy "tap/proxy/" core)
dbassay_library(postgres dbassay-postgres "db/postgres/|tap/postgres/" proxy)
dbassay_library(mysql dbassay-mysql "db/mysql/|tap/mysql/" proxy)
dbassay_library(solver dbassay-solver "cover/|explore/|mutate/witness" core)
dbassay_library(xml dbassay-xml "xml/|cli/xml_run" core)
set(MODULES postgres mysql solver xml)

dbassay_library(core dbassay ".*" PkgConfig::DEPS Threads::Threads m ${CMAKE_DL_LIBS})
set_target_properties(core PROPERTIES INSTALL_RPATH "")
target_include_directories(core PUBLIC src)
target_compile_definitions(core PUBLIC _GNU_SOURCE PCRE2_CODE_UNIT_WIDTH=8 DBASSAY_VERSION="${PROJECT_VERSION}")

# One search path serves the build tree and the installation. With two, CMake pads the first with empty entries, and
# those stand for the current folder.
set(PROGRAM_RPATH $ORIGIN/lib/dbassay $ORIGIN/../lib/dbassay)
add_executable(dbassay src/cli/main.c)
target_compile_options(dbassay PRIVATE ${WARNINGS})
target_link_libraries(dbassay PRIVATE core)
set_target_properties(dbassay PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${PROGRAM_RPATH}")
add_dependencies(dbassay ${MODULES})
install(TARGETS dbassay)

add_subdirectory(runtime)
add_subdirectory(instrument)
add_subdirectory(packaging)

if(DBASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
