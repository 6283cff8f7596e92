/* What every test program includes first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Fails the test with the error's message, if there is one. */
void assert_no_error(const GError *error);

void assert_contains(const char *text, const char *part);
