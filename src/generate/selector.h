/* Picks a batch's rows from its candidates, passing over those that break a constraint. */
#pragma once

#include "generate/batch.h"

typedef struct Selector Selector;

/* Whether the batch's first candidates may not all be valid rows. */
bool selector_is_needed(const Batch *batch);

/* The batch must have no rows yet. */
Selector *selector_new(Batch *batch, GError **error);
void selector_free(Selector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

/* Adds a row to the batch. False once the candidates, or our patience, have run out. */
bool selector_next(Selector *selector);

/* Takes the last row back. If it was `refused`, its candidate comes again with other values. */
void selector_undo(Selector *selector, bool refused);

/* The constraint that the last candidate to be passed over broke, or NULL. */
const char *selector_obstacle(const Selector *selector, bool *is_key);
