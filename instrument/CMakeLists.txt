# dbassay-cc and its runtime. -DLLVM_CONFIG=PATH picks one of several LLVMs.
find_program(LLVM_CONFIG NAMES llvm-config llvm-config-19 llvm-config-18 llvm-config-17 llvm-config-16
                               llvm-config-15 llvm-config-14)
if(LLVM_CONFIG)
  foreach(fact bindir includedir libdir libs version)
    execute_process(COMMAND ${LLVM_CONFIG} --link-shared --${fact} OUTPUT_VARIABLE llvm_${fact}
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endforeach()
endif()
if(NOT EXISTS "${llvm_includedir}/llvm-c/Core.h" OR NOT EXISTS "${llvm_bindir}/clang")
  message(WARNING "dbassay-cc is left out: it needs clang and the headers of the same LLVM (clang, llvm-dev)")
  return()
endif()

file(GLOB RUNTIME CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/runtime/c/*.c)
add_library(dbassay-c STATIC ${RUNTIME})
target_include_directories(dbassay-c PRIVATE ${CMAKE_SOURCE_DIR})
target_compile_definitions(dbassay-c PRIVATE _GNU_SOURCE)
target_compile_options(dbassay-c PRIVATE ${WARNINGS} -O2 -fno-sanitize=all)
set_target_properties(dbassay-c PROPERTIES POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF
                                           ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/dbassay)

file(GLOB INSTRUMENT CONFIGURE_DEPENDS *.c)
add_executable(dbassay-cc ${INSTRUMENT})
target_include_directories(dbassay-cc PRIVATE ${CMAKE_SOURCE_DIR})
target_include_directories(dbassay-cc SYSTEM PRIVATE ${llvm_includedir})
target_compile_definitions(dbassay-cc PRIVATE CLANG="${llvm_bindir}/clang")
target_compile_options(dbassay-cc PRIVATE ${WARNINGS})
target_link_directories(dbassay-cc PRIVATE ${llvm_libdir})
target_link_libraries(dbassay-cc PRIVATE core ${llvm_libs})
set_target_properties(dbassay-cc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR} BUILD_WITH_INSTALL_RPATH ON
                                            INSTALL_RPATH "${PROGRAM_RPATH};${llvm_libdir}")
add_dependencies(dbassay-cc dbassay-c)

string(REGEX MATCH "^[0-9]+" major ${llvm_version})
set(LLVM_MAJOR ${major} PARENT_SCOPE)
install(TARGETS dbassay-cc COMPONENT cc)
install(TARGETS dbassay-c DESTINATION lib/dbassay COMPONENT cc)
