/* Turns the rows of the schema_*.sql statements into a Schema. For schema.c, which sends them. */
#pragma once

#include "analysis/structure/schema.h"
#include "base/text_store.h"
#include "db/rows.h"

/* Also the talloc context of what it reads. */
typedef struct {
    Schema schema;  /* as far as it is read */
    Relation *last; /* the rows of one relation come together */
    TextStore texts;
} SchemaReader;

/* A step's receivers, with a SchemaReader as their context. The relations must come first. Columns are most of the
 * rows, so libpq is not left to collect them. */
void schema_receive_relations(void *context, Rows rows);
bool schema_receive_column(void *context, Row row);

/* NULL for one that was dropped meanwhile, or for a lock on one that was not asked for. */
Relation *schema_relation_of(SchemaReader *reader, Row row);

/* Each adds one row of its statement to the relation. */
typedef void PartReader(const SchemaReader *reader, Relation *relation, Row row);
void schema_read_index(const SchemaReader *reader, Relation *relation, Row row);
void schema_read_constraint(const SchemaReader *reader, Relation *relation, Row row);
void schema_read_reference(const SchemaReader *reader, Relation *relation, Row row);
void schema_read_lock(const SchemaReader *reader, Relation *relation, Row row);
void schema_read_size(const SchemaReader *reader, Relation *relation, Row row);
void schema_read_definition(const SchemaReader *reader, Relation *relation, Row row);
