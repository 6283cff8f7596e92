# Man pages, completions, the guides, and CPack's packages. docs/install.md describes them.
foreach(shell bash zsh fish)
  add_custom_command(OUTPUT dbassay.${shell} COMMAND dbassay --completions ${shell} > dbassay.${shell} DEPENDS dbassay)
endforeach()
add_custom_command(OUTPUT man1/dbassay.1.gz COMMAND dbassay --man-pages man1 COMMAND gzip -9nf man1/*.1 DEPENDS dbassay)
add_custom_command(OUTPUT dbassay-cc.1.gz COMMAND gzip -9nc ${CMAKE_CURRENT_SOURCE_DIR}/dbassay-cc.1 > dbassay-cc.1.gz
                   DEPENDS dbassay-cc.1)
add_custom_target(manuals ALL DEPENDS dbassay.bash dbassay.zsh dbassay.fish man1/dbassay.1.gz dbassay-cc.1.gz)

set(MADE ${CMAKE_CURRENT_BINARY_DIR})
install(DIRECTORY ${MADE}/man1 TYPE MAN)
install(FILES ${MADE}/dbassay.bash DESTINATION share/bash-completion/completions RENAME dbassay)
install(FILES ${MADE}/dbassay.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in the first of these under /usr, and in the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES ${MADE}/dbassay.zsh DESTINATION share/zsh/${folder} RENAME _dbassay)
endforeach()
install(DIRECTORY ../docs ../examples DESTINATION share/doc/dbassay USE_SOURCE_PERMISSIONS
        REGEX "/(\\.dbassay|\\.gitignore|__pycache__|[^/]*\\.(db|sqlite3))$" EXCLUDE)
install(FILES ../LICENSE DESTINATION share/doc/dbassay RENAME copyright)
if(TARGET dbassay-cc)
  install(FILES ${MADE}/dbassay-cc.1.gz DESTINATION share/man/man1 COMPONENT cc)
  install(FILES ../LICENSE DESTINATION share/doc/dbassay-cc RENAME copyright COMPONENT cc)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The dbassay authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tests database applications on SQLite, PostgreSQL, MySQL and MariaDB")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Our own libraries, and the one that is only the stand-in's name for the real SQLite.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_BINARY_DIR}/lib/dbassay ${CMAKE_BINARY_DIR}/runtime)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME dbassay)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "Generates database states and inputs, and measures SQL coverage and mutants.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "dbassay-cc, postgresql, mariadb-server")
set(CPACK_DEBIAN_CC_PACKAGE_NAME dbassay-cc)
set(CPACK_DEBIAN_CC_DESCRIPTION "The compiler that prepares C programs for coverage, mutants and exploration.")
set(CPACK_DEBIAN_CC_PACKAGE_DEPENDS "dbassay (= ${PROJECT_VERSION}), clang-${LLVM_MAJOR}")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME dbassay-${PROJECT_VERSION})
string(REGEX REPLACE "[^A-Za-z0-9/]" "." ROOT ${CMAKE_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${ROOT}/build(-[^/]*)?(/|$)"
                              "^${ROOT}.*/([.](git|dbassay|mypy_cache)|__pycache__|node_modules)(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
