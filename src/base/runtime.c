#include "base/runtime.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { STATUS_TROUBLE = 3 };

static char *beside_this_library(const char *name)
{
    static const char here = 0;
    Dl_info library;
    dladdr(&here, &library);
    g_autofree char *path = g_build_filename(library.dli_fname, "..", name, NULL);
    return g_canonicalize_filename(path, NULL);
}

char *runtime_path(const char *name, GError **error)
{
    g_autofree char *path = beside_this_library(name);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    error_set(error, ERROR_FAILURE, "%s is missing; install dbassay with \"make install\"", path);
    return NULL;
}

void *runtime_symbol(const char *module, const char *symbol)
{
    g_autofree char *name = g_strdup_printf("libdbassay-%s.so", module), *path = beside_this_library(name);
    void *library = dlopen(path, RTLD_LAZY), *address = library ? dlsym(library, symbol) : NULL;
    if (!address) {
        fprintf(stderr, "dbassay: %s; install dbassay again\n", dlerror());
        exit(STATUS_TROUBLE);
    }
    return address;
}
