/* Data types by their oid. */
#pragma once

#include "db/db.h"
#include "db/rows.h"

/* The oids of built-in types never change. */
enum {
    TYPE_BOOL = 16,
    TYPE_BYTEA = 17,
    TYPE_INT8 = 20,
    TYPE_INT2 = 21,
    TYPE_INT4 = 23,
    TYPE_OID = 26,
    TYPE_JSON = 114,
    TYPE_FLOAT4 = 700,
    TYPE_FLOAT8 = 701,
    TYPE_MONEY = 790,
    TYPE_INET = 869,
    TYPE_DATE = 1082,
    TYPE_TIMESTAMP = 1114,
    TYPE_TIMESTAMPTZ = 1184,
    TYPE_INTERVAL = 1186,
    TYPE_NUMERIC = 1700,
    TYPE_UUID = 2950,
    TYPE_JSONB = 3802,
};

/* The type of each column of a result. Asks the server only if one is not a common built-in type. */
Error *catalog_type_names(const TALLOC_CTX *ctx, const Db *db, const ResultColumnList *columns, TextList *names);
