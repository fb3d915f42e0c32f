/* The one way that a tool is run, from any transport: admission, arguments, deadline, the tool, then the printer. */
#pragma once

#include "db/pools.h"
#include "tools/arguments.h"
#include "tools/caller.h"
#include "tools/registry.h"

/* Calls that may be running or waiting for a connection; one more is refused at once. */
enum { RUNNER_MAX_CALLS = 512 + 64 };

typedef struct {
    const Config *config;
    ToolList tools; /* those offered */
    Pools *pools;
    atomic_int calls;
} Runner;

typedef struct {
    Error *error;         /* if set, `text` describes it */
    const Report *report; /* whole, whatever part of it was printed */
    const char *text;
    size_t length;
} Outcome;

Runner *runner_new(const TALLOC_CTX *ctx, const Config *config, ToolList tools);
/* Safe from any number of threads, each with its own `ctx`, which owns the outcome. */
Outcome runner_call(const TALLOC_CTX *ctx, Runner *runner, const Tool *tool, json_t *arguments, const Caller *caller);
