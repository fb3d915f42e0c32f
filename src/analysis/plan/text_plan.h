/* Turns EXPLAIN's text format into the document that FORMAT JSON would have given. */
#pragma once

#include <jansson.h>

#include "base/error.h"

typedef LIST(char *) LineList;

/* Skips what comes before and after the plan, and joins lines that a terminal wrapped. */
Error *text_plan_read(const TALLOC_CTX *ctx, const LineList *source, json_t **document, bool *has_more);

/* The parts of that. Lines come without their indentation or arrow. */

/* "Index Scan using i on t  (cost=...) (actual ...)" */
bool text_is_node(const char *line);
void text_read_node(const TALLOC_CTX *ctx, const char *line, json_t *node);
/* The "(cost=...)" and "(actual ...)" parts alone. */
void text_read_figures(const char *text, json_t *object);
/* "Sort Method: quicksort  Memory: 25kB", into the node, worker or section that it belongs to. */
void text_read_detail(const TALLOC_CTX *ctx, const char *line, json_t *object);
/* "Trigger t for constraint c on r: time=1.5 calls=2" */
json_t *text_read_trigger(const TALLOC_CTX *ctx, const char *line);

/* These set nothing for a NULL text, or for one that does not begin with a number. */
void text_set(json_t *object, const char *key, const char *text);
void text_set_number(json_t *object, const char *key, const char *digits);
/* The text after the first `label`, or NULL. */
const char *text_after(const char *text, const char *label);
