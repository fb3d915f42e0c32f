#include "services/history/past.h"

#include "analysis/history/moment.h"
#include "base/text.h"
#include "catalog/history/texts.h"

/* A snapshot must leave the call time for its own work. */
enum { SNAPSHOT_SHARE_DIVISOR = 3, NOTED_OVERHANG_MS = 2 * MINUTE_MS, NOTED_OVERHANG_DIVISOR = 10 };

bool past_is_asked(const Call *call)
{
    return arg_is_set(call, "since") || arg_is_set(call, "until");
}

Error *past_range(Call *call, TimeRange *range)
{
    int64_t now_ms = wall_clock_ms();
    range->until_ms = INT64_MAX;
    if (arg_is_set(call, "until"))
        TRY(moment_read(call, "until", arg_text(call, "until"), now_ms, &range->until_ms));
    range->since_ms = MIN(range->until_ms, now_ms) - DAY_MS;
    if (arg_is_set(call, "since"))
        TRY(moment_read(call, "since", arg_text(call, "since"), now_ms, &range->since_ms));
    if (range->since_ms > range->until_ms)
        return error_new(call, ERROR_USAGE, "since (%s) must be before until (%s).", moment_text(call, range->since_ms),
                         moment_text(call, range->until_ms));
    if (range->since_ms > now_ms + MINUTE_MS)
        return error_hint(
            error_new(call, ERROR_USAGE, "since (%s) is in the future.", moment_text(call, range->since_ms)),
            "It is now %s; a time without a zone is on this machine's clock.", moment_text(call, now_ms));
    if (range->until_ms >= now_ms)
        range->until_ms = INT64_MAX;
    return NULL;
}

Error *past_load(const TALLOC_CTX *ctx, const Db *db, TimeRange range, int64_t earlier_ms, bool records, Past *past)
{
    *past = (Past){range};
    if (records) {
        Deadline *deadline = NEW(ctx, Deadline);
        *deadline = deadline_after(deadline_remaining_ms(db->deadline) / SNAPSHOT_SHARE_DIVISOR, db->deadline->cancel);
        Db hurried = *db;
        hurried.deadline = deadline;
        Error *error = history_record(ctx, &hurried, (RecorderBeat){0}, &past->place);
        if (error && (error->kind == ERROR_CANCELLED || error->kind == ERROR_CONNECTION))
            return error;
        past->unrecorded = error;
    }
    if (!past->place.source)
        TRY(history_locate(ctx, db, &past->place));
    TRY(history_load(ctx, db, &past->place, (TimeRange){range.since_ms - earlier_ms, range.until_ms}, &past->timeline));
    FOR_EACH (event, &past->timeline.events)
        if (text_equal(event->kind, "index_dropped"))
            return catalog_invalid_indexes(ctx, db, &past->timeline.invalid_indexes);
    return NULL;
}

const char *past_failure_text(const TALLOC_CTX *ctx, const Error *error)
{
    return error->hint ? text_format(ctx, "%s %s", error->message, error->hint) : error->message;
}

void past_describe(Report *report, const StretchList *stretches, Steps steps, TimeRange asked)
{
    TimeRange covered = stretches_range(stretches, steps);
    report_fact(report, "since", cell_text(moment_text(report, covered.since_ms)));
    report_fact(report, "until", cell_text(moment_text(report, covered.until_ms)));
    int64_t tolerance_ms = MAX(NOTED_OVERHANG_MS, (covered.until_ms - covered.since_ms) / NOTED_OVERHANG_DIVISOR);
    if (asked.since_ms - covered.since_ms > tolerance_ms || covered.until_ms - tolerance_ms > asked.until_ms)
        report_note(report, "The nearest snapshots span more time than was asked for: see since and until. pgsounder "
                            "record takes one a minute.");
    for (size_t step = steps.first; step < steps.end; step++) {
        const Stretch *stretch = &stretches->items[step];
        if (stretch->flags & STRETCH_INCOMPLETE)
            report_note(report, "Statements were reset or evicted in that time, so some calls are missing.");
        if (stretch->flags & (STRETCH_UNDATED | STRETCH_NO_STATEMENTS) && stretch->end_ms > stretch->start_ms)
            report_note(report,
                        "For part of that time no figures of statements are known; the events of changes say why.");
    }
}

Error *past_is_unknown(Call *call, const Past *past)
{
    Error *error = error_new(call, ERROR_FAILED, "The history has nothing of this database for that time.");
    if (past->unrecorded)
        return error_hint(error, "%s", past_failure_text(call, past->unrecorded));
    return error_hint(error,
                      "diagnose and changes each store a snapshot, and pgsounder record one a minute, with the waits.");
}
