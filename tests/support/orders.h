/* A small schema and statements on it, which all engines take. */
#pragma once

extern const char orders_schema[];
extern const char *const orders_statements[]; /* ends with NULL */
