/* Draws tables and their relationships as a Mermaid erDiagram. */
#pragma once

#include "analysis/structure/relationships.h"

/* Each line stands alone, so the text is still a diagram if it is cut after any of them. */
/* It ends with the first line that makes it longer than `enough_bytes`. */
const char *mermaid_diagram(const TALLOC_CTX *ctx, const RelationList *tables, const RelationshipList *relationships,
                            size_t enough_bytes);
