/* Things that must not outlive the process: private servers, scratch databases, temporary files. */
#pragma once

#include <glib.h>

typedef struct Cleanup Cleanup;

/* Call before starting any thread. From then on SIGINT, SIGTERM and SIGHUP run the pending cleanups, newest
 * first, on a thread of their own, and end the process by that signal. SIGPIPE and SIGXFSZ become errors. */
void cleanup_watch_signals(void);

/* `action` must not use a connection or other state that another thread may be using. */
Cleanup *cleanup_add(GDestroyNotify action, void *data);
void cleanup_run(Cleanup *cleanup);    /* runs it now, once; NULL is allowed */
void cleanup_cancel(Cleanup *cleanup); /* forgets it; NULL is allowed */

/* Keeps a signal's cleanups waiting, as between making a thing and adding its cleanup. Once they have begun,
 * it never returns. */
GRecMutexLocker *cleanup_hold(void);

/* A private folder under the temporary directory, removed with its contents when freed or on a signal. It is
 * locked while its process lives, and making one removes those that this user's dead processes left. */
typedef struct TempFolder TempFolder;
TempFolder *temp_folder_new(GError **error);
TempFolder *temp_folder_new_in(const char *parent, GError **error); /* hidden, for files to rename */
const char *temp_folder_path(const TempFolder *folder);
void temp_folder_free(TempFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TempFolder, temp_folder_free)

void remove_path(const char *path); /* a file, or a folder with its contents; it follows no link */
