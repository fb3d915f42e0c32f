/* Shared libraries that are opened only when a feature needs them.
 *
 *     #define FUNCTIONS(EACH) EACH(curl_easy_init) EACH(curl_easy_cleanup)
 *     static struct { FUNCTIONS(LIBRARY_POINTER) } curl;
 *     TRY(library_load(ctx, PGSOUNDER_CURL_FILE, "Tracing", LIBRARY_NAMES(FUNCTIONS), &curl)); */
#pragma once

#include "base/error.h"

#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function,
#define LIBRARY_NAMES(FUNCTIONS) ((const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL})

/* Fills `pointers` with one function for each name. The library stays loaded. Call it before the threads that use them
 * start. */
Error *library_load(const TALLOC_CTX *ctx, const char *file, const char *feature, const char *const *names,
                    void *pointers);
