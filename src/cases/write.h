/* How a file from cases_save starts. */
#pragma once

#define CASES_SAVED_MARK "# Written by dbassay."
