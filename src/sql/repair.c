/* A constant has a type of its own and a parameter does not, so most repairs guess a type and write it as a cast. */

#include "sql/repair.h"

#include "base/text.h"
#include "base/utf8.h"
#include "sql/edits.h"
#include "sql/repair_syntax.h"
#include "sql/sqlstate.h"

/* The protocol counts parameters in 16 bits; the guard refuses more. */
enum { MAX_PARAMETER = 65535 };
/* Each number that is skipped gets declared. An UPDATE read as a SELECT skips one for each column that it set. */
enum { MAX_SKIPPED_PARAMETERS = 2000 };

typedef struct {
    size_t uses;
    const char *type; /* the present guess */
    TextList tried;
} Parameter;

struct Repair {
    Tokens mended; /* without the guessed casts */
    Tokens tried;  /* with them */
    Parameter *parameters;
    size_t highest;
    TextList guesses;
};

static Parameter *parameter_of(const Repair *repair, const Token *token)
{
    size_t number = token_parameter(token);
    return number > 0 && number <= repair->highest ? &repair->parameters[number] : NULL;
}

/* A WITH query that nothing reads gives them a type, and is not planned. */
static void declare_unused(Repair *repair, Edits *edits)
{
    TextList unused = {0};
    for (size_t number = 1; number <= repair->highest; number++)
        if (!repair->parameters[number].uses)
            *LIST_ADD(repair, &unused) = text_format(repair, "$%zu::text", number);
    if (unused.count == 0)
        return;
    const Token *first = repair->mended.items;
    size_t at = token_is(first, "with") ? 1 + token_is(first + 1, "recursive") : 0;
    edits_replace(edits, at, at,
                  text_format(repair, "%spgsounder_unused AS (SELECT ARRAY[%s])%s ", at ? "" : "WITH ",
                              text_join(repair, &unused, ", "), at ? "," : ""));
}

static Error *write_text(Repair *repair)
{
    Edits edits = edits_new(repair, &repair->mended);
    declare_unused(repair, &edits);
    for (size_t at = 0; at < repair->mended.count; at++) {
        const Token *token = &repair->mended.items[at];
        const Parameter *parameter = parameter_of(repair, token);
        if (parameter && parameter->type)
            edits_replace(&edits, at, at + 1, text_format(repair, "%s::%s", token->text, parameter->type));
    }
    repair->tried = (Tokens){0};
    return sql_tokenize(repair, edits_finish(&edits), &repair->tried);
}

static bool guess(Repair *repair, Parameter *parameter, const char *type)
{
    if (!parameter || !type || text_list_has(&parameter->tried, type))
        return false;
    parameter->type = *LIST_ADD(repair, &parameter->tried) = type;
    return true;
}

/* The type for an argument that a function's signature leaves open. */
static const char *open_argument_type(const Token *function, size_t position)
{
    if (TOKEN_IS_ANY(function, "concat", "concat_ws", "format", "json_build_object", "jsonb_build_object",
                     "json_build_array", "jsonb_build_array", "json_object_agg", "to_json", "to_jsonb", "row"))
        return "text";
    if (position == 0 && TOKEN_IS_ANY(function, "count", "sum"))
        return "integer";
    if (position == 0 && TOKEN_IS_ANY(function, "unnest", "array_length", "cardinality"))
        return "integer[]";
    if (position == 1 ? TOKEN_IS_ANY(function, "date_trunc", "date_part") : !position && token_is(function, "to_char"))
        return "timestamptz";
    return NULL;
}

/* These would each cost a failed attempt, and one statement can hold dozens. */
static void guess_in_call(Repair *repair, size_t opening)
{
    const Tokens *tokens = &repair->mended;
    const Token *function = &tokens->items[opening - 1];
    size_t position = 0;
    for (size_t at = opening + 1; at < tokens->items[opening].partner; at = tokens_skip(tokens, at)) {
        const Token *token = &tokens->items[at];
        position += token_is(token, ",");
        Parameter *parameter = parameter_of(repair, token);
        if (!parameter || parameter->uses > 1)
            continue;
        if (TOKEN_IS_ANY(token - 1, "(", ",") && TOKEN_IS_ANY(token + 1, ")", ","))
            guess(repair, parameter, open_argument_type(function, position));
        else if (TOKEN_IS_ANY(function, "sum", "avg") && token_is(token - 1, "then") &&
                 TOKEN_IS_ANY(token + 1, "when", "else", "end"))
            guess(repair, parameter, "numeric");
    }
}

static Error *mend_syntax(Repair *repair)
{
    Tokens *tokens = &repair->mended;
    if (strstr(tokens->source, "/*, ... */"))
        *LIST_ADD(repair, &repair->guesses) = "a list of unknown length as one value";
    const char *text = repair_grouping(repair, tokens, &repair->guesses);
    *tokens = (Tokens){0};
    TRY(sql_tokenize(repair, text, tokens));
    text = repair_constant_syntax(repair, tokens, &repair->guesses);
    *tokens = (Tokens){0};
    return sql_tokenize(repair, text, tokens);
}

Error *repair_new(const TALLOC_CTX *ctx, const char *sql, size_t value_count, Repair **result)
{
    Repair *repair = *result = NEW(ctx, Repair);
    Tokens *tokens = &repair->mended;
    TRY(sql_tokenize(repair, sql, tokens));
    bool is_normalized = false;
    FOR_EACH (token, tokens)
        is_normalized |= token_parameter(token) > 0;
    if (is_normalized)
        TRY(mend_syntax(repair));

    repair->highest = MIN(value_count, MAX_PARAMETER);
    FOR_EACH (token, tokens)
        repair->highest = MAX(repair->highest, MIN(token_parameter(token), MAX_PARAMETER));
    if (repair->highest > MAX(value_count, tokens->count) + MAX_SKIPPED_PARAMETERS)
        return error_rejected(ctx, "unreadable", "The parameters skip more than %d numbers: count them from $1.",
                              MAX_SKIPPED_PARAMETERS);
    repair->parameters = NEW_ARRAY(repair, Parameter, repair->highest + 1);
    FOR_EACH (token, tokens)
        if (parameter_of(repair, token))
            parameter_of(repair, token)->uses++;
    for (size_t at = 1; is_normalized && at < tokens->count; at++)
        if (token_is(&tokens->items[at], "("))
            guess_in_call(repair, at);
    if (repair->highest > 0 && tokens->count > 0)
        return write_text(repair);
    repair->tried = *tokens;
    return NULL;
}

const char *repair_text(const Repair *repair)
{
    return repair->tried.source;
}

TextList repair_guesses(const TALLOC_CTX *ctx, const Repair *repair)
{
    TextList guesses = {0};
    FOR_EACH (phrase, &repair->guesses)
        *LIST_ADD(ctx, &guesses) = text_copy(ctx, *phrase);
    for (size_t number = 1; number <= repair->highest; number++)
        if (repair->parameters[number].type)
            *LIST_ADD(ctx, &guesses) = text_format(ctx, "$%zu as %s", number, repair->parameters[number].type);
    return guesses;
}

typedef struct {
    size_t first;
    size_t end;
} TokenRange;

/* The server counts characters from 1. */
static size_t token_at_position(const Tokens *tokens, size_t position)
{
    size_t characters = 1;
    size_t counted = 0;
    for (size_t at = 0; at < tokens->count; at++) {
        characters += utf8_count(tokens->source + counted, tokens->items[at].end - counted);
        counted = tokens->items[at].end;
        if (characters > position)
            return at;
    }
    return tokens->count;
}

static bool ends_operand(const Token *token)
{
    return token->kind == TOKEN_END || TOKEN_IS_ANY(token, ",", "and", "or", "select", "from", "where", "on", "join",
                                                    "group", "order", "having", "limit", "union", "as");
}

/* The arguments of the call at `at`, or the expression around the operator there. */
static TokenRange culprit_span(const Tokens *tokens, size_t at)
{
    const Token *items = tokens->items;
    if (token_is_name(&items[at]) && !token_is(&items[at], "in") && token_is(&items[at + 1], "("))
        return (TokenRange){at + 2, items[at + 1].partner};
    TokenRange span = {at, at};
    size_t depth = items[at].depth;
    while (span.first > 0 && items[span.first - 1].depth >= depth && !ends_operand(&items[span.first - 1]))
        span.first = TOKEN_IS_ANY(&items[span.first - 1], ")", "]") ? items[span.first - 1].partner : span.first - 1;
    while (items[span.end].depth >= depth && !ends_operand(&items[span.end]))
        span.end = tokens_skip(tokens, span.end);
    return span;
}

/* From "operator does not exist: bigint = text": the side that is not the parameter's. Other languages keep the form.
 */
static const char *other_operand_type(const Repair *repair, const char *message, const char *own)
{
    const char *left = strstr(message, ": ");
    const char *symbol = left ? left + strcspn(left, "=<>+-*/%") : "";
    const char *right = strchr(symbol, ' ');
    if (!right)
        return NULL;
    const char *sides[] = {text_trim(repair, text_copy_bytes(repair, left + 1, (size_t)(symbol - left - 1))),
                           right + 1};
    bool is_left_own = text_equal(sides[0], own) || text_equal(sides[0], "text") || text_equal(sides[0], "unknown");
    bool is_right_own = text_equal(sides[1], own) || text_equal(sides[1], "text") || text_equal(sides[1], "unknown");
    const char *other = text_equal(sides[0], own)   ? sides[1]
                        : text_equal(sides[1], own) ? sides[0]
                                                    : sides[is_left_own];
    bool is_plain_name = *other && !other[strspn(other, "abcdefghijklmnopqrstuvwxyz0123456789_. []")];
    return (is_left_own || is_right_own) && is_plain_name && !text_equal(other, "unknown") ? other : NULL;
}

static bool guess_next_type(Repair *repair, const Token *token, const Error *refusal)
{
    Parameter *parameter = parameter_of(repair, token);
    if (TOKEN_IS_ANY(token - 1, "+", "-") && strstr(refusal->message, "interval") &&
        guess(repair, parameter, "interval"))
        return true;
    bool is_array = parameter->type && text_ends_with(parameter->type, "[]");
    const char *own =
        is_array ? text_copy_bytes(repair, parameter->type, strlen(parameter->type) - 2) : parameter->type;
    const char *other = other_operand_type(repair, refusal->message, own ? own : "text");
    if (other && guess(repair, parameter, is_array ? text_format(repair, "%s[]", other) : other))
        return true;
    static const char *const common[] = {"integer", "timestamptz", "text", "interval", "boolean", "jsonb"};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (guess(repair, parameter, common[i]))
            return true;
    return false;
}

static bool is_open(const Repair *repair, const Token *token)
{
    const Parameter *parameter = parameter_of(repair, token);
    return parameter && (parameter->type || !token_is(token + 1, "::"));
}

/* Nothing beside it gives it a type, so the server takes it for text. */
static bool stands_alone(const Token *token)
{
    return token[-1].kind != TOKEN_OPERATOR && token[1].kind != TOKEN_OPERATOR &&
           TOKEN_IS_ANY(token - 1, "(", "[", ",", "select", "then", "else");
}

/* A guess of ours is the first suspect of a mismatch; an ambiguity needs one more. */
static const Token *suspect_in(const Repair *repair, TokenRange span, bool is_ambiguous)
{
    const Token *best = NULL;
    int best_rank = 0;
    for (size_t at = MAX(span.first, 1); at < span.end; at++) {
        const Token *token = &repair->tried.items[at];
        if (!is_open(repair, token))
            continue;
        bool is_guessed = parameter_of(repair, token)->type != NULL;
        bool is_deep = token->depth > repair->tried.items[span.first].depth;
        int rank = is_ambiguous ? 1 + 2 * !is_guessed + !is_deep : 1 + 2 * is_guessed + stands_alone(token);
        if (rank > best_rank) {
            best = token;
            best_rank = rank;
        }
    }
    return best;
}

static bool is_named_in(const Tokens *tokens, TokenRange span, const Token *name)
{
    for (size_t at = span.first; token_is_name(name) && at < span.end; at++)
        if (text_equal(tokens->items[at].text, name->text) && !token_is(&tokens->items[at + 1], "."))
            return true;
    return false;
}

/* The bracket of the column names in (query) v(a, b) or v(a, b) AS (query); 0 if there is none. */
static size_t column_names_of(const Tokens *tokens, size_t opening)
{
    const Token *items = tokens->items;
    if (opening >= 2 && token_is(&items[opening - 1], "as") && token_is(&items[opening - 2], ")"))
        return items[opening - 2].partner;
    size_t alias = items[opening].partner + 1;
    alias += token_is(&items[alias], "as");
    return token_is_name(&items[alias]) && token_is(&items[alias + 1], "(") ? alias + 1 : 0;
}

/* In (VALUES ($1, $2)) or (SELECT $1, $2): the parameter of a column that the span names. */
static const Token *suspect_in_row(const Repair *repair, TokenRange span, size_t opening)
{
    const Tokens *tokens = &repair->tried;
    const Token *items = tokens->items;
    bool is_values = token_is(&items[opening + 1], "values");
    bool is_compared =
        is_values && opening > 0 && token_is(&items[opening - 1], "in") && opening < span.end && opening >= span.first;
    size_t names = column_names_of(tokens, opening);
    size_t row = is_values ? opening + 2 : opening;
    size_t column = 0;
    for (size_t at = opening + 2 + is_values; at < items[row].partner && !TOKEN_IS_ANY(&items[at], "from", "union");
         at = tokens_skip(tokens, at)) {
        column += token_is(&items[at], ",");
        if (!is_open(repair, &items[at]) || !stands_alone(&items[at]))
            continue;
        Token unnamed = {.kind = TOKEN_WORD, .text = text_format(repair, "column%zu", column + 1)};
        const Token *name = names ? &items[MIN(names + 1 + 2 * column, tokens->count)] : &unnamed;
        if (is_compared || is_named_in(tokens, span, name))
            return &items[at];
    }
    return NULL;
}

/* In `SELECT $1 AS a`, `unnest($1) a` or `unnest(ARRAY[$1, $2]) u(a)`. */
static bool has_alias_in(const Tokens *tokens, TokenRange span, size_t at)
{
    enum { MAX_TOKENS_TO_ALIAS = 8 };
    const Token *items = tokens->items;
    size_t call = at >= 2 && token_is(&items[at - 1], "[") ? at - 2 : at;
    bool is_table = call >= 2 && token_is(&items[call - 2], "unnest") && token_is(&items[call - 1], "(");
    size_t first = (is_table ? items[call - 1].partner : at) + 1;
    for (size_t i = first; i < MIN(first + MAX_TOKENS_TO_ALIAS, tokens->count); i++) {
        if (TOKEN_IS_ANY(&items[i], ",", "from", "join", "on", "where"))
            return false;
        if ((is_table || token_is(&items[i - 1], "as")) && is_named_in(tokens, span, &items[i]))
            return true;
    }
    return false;
}

/* The error is at a column whose value is a parameter in a subquery. */
static const Token *suspect_behind_column(const Repair *repair, TokenRange span)
{
    const Tokens *tokens = &repair->tried;
    /* An operand is short; a long span would only make this quadratic. */
    enum { MAX_OPERAND_TOKENS = 64 };
    span.end = MIN(span.end, span.first + MAX_OPERAND_TOKENS);
    for (size_t at = 0; at < tokens->count; at++) {
        const Token *token = &tokens->items[at];
        const Token *found = NULL;
        if (token_is(token, "(") &&
            (token_is(token + 1, "select") || (token_is(token + 1, "values") && token_is(token + 2, "("))))
            found = suspect_in_row(repair, span, at);
        if (at > 0 && is_open(repair, token) && token[-1].kind != TOKEN_OPERATOR && has_alias_in(tokens, span, at))
            found = token;
        if (found)
            return found;
    }
    return NULL;
}

static bool guess_from(Repair *repair, const Error *refusal)
{
    const char *named = strchr(refusal->message, '$');
    if (error_has_sqlstate(refusal, SQLSTATE_INDETERMINATE_DATATYPE) ||
        error_has_sqlstate(refusal, SQLSTATE_AMBIGUOUS_PARAMETER))
        return named && guess(repair, parameter_of(repair, &(Token){TOKEN_PARAMETER, named}), "text");

    bool is_ambiguous = error_has_sqlstate(refusal, SQLSTATE_AMBIGUOUS_FUNCTION);
    bool is_mismatch = error_has_sqlstate(refusal, SQLSTATE_UNDEFINED_FUNCTION) ||
                       error_has_sqlstate(refusal, SQLSTATE_DATATYPE_MISMATCH);
    size_t at = token_at_position(&repair->tried, refusal->position);
    if (!(is_ambiguous || is_mismatch) || refusal->position == 0 || at == repair->tried.count)
        return false;
    TokenRange span = culprit_span(&repair->tried, at);
    const Token *suspect = suspect_in(repair, span, is_ambiguous);
    const Token *behind = is_mismatch ? suspect_behind_column(repair, span) : NULL;
    if (behind && (!suspect || !stands_alone(suspect)))
        suspect = behind;
    return suspect && guess_next_type(repair, suspect, refusal);
}

bool repair_after(Repair *repair, const Error *refusal)
{
    return repair->highest > 0 && guess_from(repair, refusal) && !write_text(repair);
}
