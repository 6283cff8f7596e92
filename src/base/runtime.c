#include "base/runtime.h"

char *runtime_path(const char *name, GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (!program)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(program);
    static const char *const places[] = {"lib/dbassay", "../lib/dbassay"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename(places[i], name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    error_set(error, ERROR_FAILURE, "%s/../lib/dbassay/%s is missing; install dbassay with \"make install\"",
              folder, name);
    return NULL;
}
