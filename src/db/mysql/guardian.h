/* A second process that acts only if ours is killed outright. */
#pragma once

#include <glib.h>

typedef struct Guardian Guardian;

/* `act` gets the notes, in order, and `data` as it is now. NULL if no process can be made. */
Guardian *guardian_start(void (*act)(GPtrArray *notes, void *data), void *data);

/* These allow NULL. An empty note takes back the last one. */
void guardian_note(Guardian *guardian, const char *note);
void guardian_dismiss(Guardian *guardian);
