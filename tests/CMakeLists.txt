pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB SUPPORT CONFIGURE_DEPENDS support/*.c)
add_library(support STATIC ${SUPPORT})
target_include_directories(support PUBLIC .)
target_compile_definitions(support PUBLIC SOURCE_DIR="${CMAKE_SOURCE_DIR}" BUILD_DIR="${CMAKE_BINARY_DIR}")
target_link_libraries(support PUBLIC core PkgConfig::CMOCKA)

# tests/sql/lexer_test.c becomes the program and test sql_lexer_test.
file(GLOB_RECURSE TESTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(source ${TESTS})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "G_SLICE=always-malloc")
endforeach()
