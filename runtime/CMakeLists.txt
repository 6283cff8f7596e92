# What `dbassay test` loads into a suite. base/runtime.h finds it in lib/dbassay.
set(FOLDER ${CMAKE_BINARY_DIR}/lib/dbassay)

# The real SQLite has the stand-in's soname, so the stand-in depends on it by another. This empty library gives the
# linker that name, and each tap links the name to the real one.
file(CONFIGURE OUTPUT empty.c CONTENT "int dbassay_empty;\n")
add_library(dbassay-real-sqlite SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)

file(GLOB STAND_IN CONFIGURE_DEPENDS sqlite/*.c)
add_library(stand-in MODULE ${STAND_IN})
target_include_directories(stand-in PRIVATE ${DEPS_INCLUDE_DIRS})
target_compile_definitions(stand-in PRIVATE _GNU_SOURCE)
target_compile_options(stand-in PRIVATE ${WARNINGS} -O2 -fno-sanitize=all -fvisibility=hidden)
target_link_options(stand-in PRIVATE -fno-sanitize=all LINKER:--no-as-needed,-soname,libsqlite3.so.0,-z,nodelete)
target_link_libraries(stand-in PRIVATE dbassay-real-sqlite Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(stand-in PROPERTIES OUTPUT_NAME sqlite3 SUFFIX .so.0 LIBRARY_OUTPUT_DIRECTORY ${FOLDER}/sqlite
                                          SKIP_BUILD_RPATH ON INTERPROCEDURAL_OPTIMIZATION OFF)
add_dependencies(dbassay stand-in)

add_library(redirect MODULE redirect/connect.c)
target_compile_definitions(redirect PRIVATE _DEFAULT_SOURCE)
add_library(redirect-files MODULE redirect/files.c)
target_compile_definitions(redirect-files PRIVATE _GNU_SOURCE)
add_library(fork-server MODULE fork/server.c)
target_compile_definitions(fork-server PRIVATE _GNU_SOURCE)
foreach(library redirect redirect-files fork-server)
  target_compile_options(${library} PRIVATE ${WARNINGS} -O2 -fno-sanitize=all)
  target_link_options(${library} PRIVATE -fno-sanitize=all)
  target_link_libraries(${library} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${FOLDER}
                                              INTERPROCEDURAL_OPTIMIZATION OFF)
  add_dependencies(dbassay ${library})
endforeach()

file(GLOB HOOKS CONFIGURE_DEPENDS LIST_DIRECTORIES false runners/*)
file(MAKE_DIRECTORY ${FOLDER}/runners)
foreach(hook ${HOOKS})
  configure_file(${hook} ${FOLDER}/runners/ COPYONLY)
endforeach()

# The page of `dbassay report --html`.
file(GLOB PAGE CONFIGURE_DEPENDS report/*)
file(MAKE_DIRECTORY ${FOLDER}/report)
foreach(part ${PAGE})
  configure_file(${part} ${FOLDER}/report/ COPYONLY)
endforeach()
install(FILES ${PAGE} DESTINATION lib/dbassay/report)

install(TARGETS stand-in DESTINATION lib/dbassay/sqlite)
install(TARGETS redirect redirect-files fork-server DESTINATION lib/dbassay)
install(FILES ${HOOKS} DESTINATION lib/dbassay/runners)
install(FILES dbassay.h TYPE INCLUDE)
