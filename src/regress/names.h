/* Tests' names as their runners take them. */
#pragma once

#include "regress/matrix.h"

typedef enum { NAMES_PLAIN, NAMES_PYTEST, NAMES_UNITTEST, NAMES_CTEST } NameFormat;

/* A line for each test; for CTest, one regular expression. */
bool names_append(GString *out, const Matrix *matrix, const GArray *tests, NameFormat format, GError **error);
