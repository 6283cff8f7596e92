/* The files in lib/dbassay: dbassay's own modules, and what is loaded into users' programs. */
#pragma once

#include "base/error.h"

/* The absolute path of a file or folder there. The caller frees it. */
char *runtime_path(const char *name, GError **error);

/* The address of a function or variable of a module, which is loaded on first use: the modules' libraries
 * take longer to load than a small command takes to run. CMakeLists.txt says what each holds. Like any
 * missing library, a missing module ends the process. */
#define FROM_MODULE(module, symbol) (__extension__(__typeof__(&(symbol))) runtime_symbol(module, #symbol))
void *runtime_symbol(const char *module, const char *symbol);
