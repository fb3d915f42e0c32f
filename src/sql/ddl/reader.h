/* What the files of the DDL reader share: a cursor over tokens. After its first failure it is at the end and matches
 * nothing, so a rule reads straight through and the caller looks once. */
#pragma once

#include "sql/ddl/ddl.h"

typedef struct {
    const TALLOC_CTX *ctx;
    Ddl *ddl;
    Span rest;
} DdlCursor;

/* A cursor over part of the same statement. */
DdlCursor cursor_over(const DdlCursor *cursor, Span span);
bool cursor_at_end(const DdlCursor *cursor);
const Token *cursor_peek(const DdlCursor *cursor, size_t ahead);
/* `words` are lower case, with one space between them; "a b|c" is either. */
bool cursor_sees(const DdlCursor *cursor, const char *words);
bool cursor_take(DdlCursor *cursor, const char *words);
void cursor_expect(DdlCursor *cursor, const char *words);
void cursor_expect_end(DdlCursor *cursor);
/* Past one token, or a whole group in brackets. */
void cursor_skip(DdlCursor *cursor);
/* Up to `words` outside brackets, or to the end. */
Span cursor_until(DdlCursor *cursor, const char *words);
Span cursor_rest(DdlCursor *cursor);
/* From token `first` to the cursor. */
Span cursor_since(const DdlCursor *cursor, size_t first);
/* What stands in the next parentheses. */
Span cursor_group(DdlCursor *cursor);

/* On failure these give an empty name. */
const char *cursor_name(DdlCursor *cursor);
DdlName cursor_qualified(DdlCursor *cursor);
/* With ONLY or *, which set ddl->recurses. */
DdlName cursor_table(DdlCursor *cursor);
TextList cursor_name_group(DdlCursor *cursor);

void cursor_fail(DdlCursor *cursor);
void cursor_give_up(DdlCursor *cursor, const char *problem);
void cursor_needs(DdlCursor *cursor, int version, const char *feature);

DdlType read_type(DdlCursor *cursor);
void read_column_options(DdlCursor *cursor, const char *name, DdlColumn *column);
/* A column definition or a table constraint. */
void read_table_element(DdlCursor *cursor, DdlAction *action);
DdlBound read_bound(DdlCursor *cursor);
bool read_nulls_treatment(DdlCursor *cursor);
bool read_object_kind(DdlCursor *cursor);
/* Finds the tables that ddl->query reads and writes. */
void read_query(DdlCursor *cursor, Span query);

/* Each starts after its first word. */
void read_alter(DdlCursor *cursor);
void read_create(DdlCursor *cursor);
void read_drop(DdlCursor *cursor);
/* False if the statement is none of LOCK, COMMENT, TRUNCATE, VACUUM, ANALYZE, CLUSTER, REINDEX and REFRESH. */
bool read_maintenance(DdlCursor *cursor);
