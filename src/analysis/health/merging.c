#include "analysis/health/merging.h"

#include <string.h>

#include "base/text.h"

enum {
    NAMED_IN_FOLD = 3,
    KEPT_IF_PRESSING = 8,
    ALWAYS_SPELLED_OUT = 3,
    /* What a printer adds to each finding: its severity, labels and indents. */
    FRAME_BYTES = 30,
    SUMMARY_BYTES = 150,
};

void findings_drop(Report *report, bool (*is_dropped)(const Finding *, const void *), const void *context)
{
    size_t kept = 0;
    FOR_EACH (finding, &report->findings)
        if (!is_dropped(finding, context))
            report->findings.items[kept++] = *finding;
    report->findings.count = kept;
}

static bool has_no_code(const Finding *finding, const void *unused)
{
    (void)unused;
    return !finding->code;
}

static int by_fix_then_rank(const void *left, const void *right)
{
    const Finding *a = *(const Finding *const *)left;
    const Finding *b = *(const Finding *const *)right;
    int order = strcmp(a->fix, b->fix);
    return order ? order : COMPARE(a, b);
}

void findings_merge_same_fix(Report *report)
{
    report_sort_findings(report);
    LIST(Finding *) fixable = {0};
    FOR_EACH (finding, &report->findings)
        if (finding->fix)
            *LIST_ADD(report, &fixable) = finding;
    list_sort(fixable.items, fixable.count, sizeof(Finding *), by_fix_then_rank);

    Finding *first = NULL;
    FOR_EACH (entry, &fixable) {
        Finding *finding = *entry;
        if (!first || !text_equal(first->fix, finding->fix)) {
            first = finding;
            continue;
        }
        if (!text_equal(first->code, finding->code))
            first->message = text_format(report, "%s (Same cause: %s.)", first->message, finding->code);
        finding->code = NULL;
    }
    findings_drop(report, has_no_code, NULL);
}

typedef struct {
    const char *code;
    size_t seen;
    size_t folded;
    Finding *summary; /* the first one past those kept, which comes to stand for the rest */
    TextList objects;
} Kind;

static void summarize(Report *report, const Kind *kind, size_t rest)
{
    const char *examples = text_join(report, &kind->objects, ", ");
    Finding *summary = kind->summary;
    *summary = (Finding){.severity = summary->severity, .code = summary->code, .weight = summary->weight};
    summary->count = (int64_t)rest;
    summary->message =
        text_format(report, "%s %s%s%s%s. diagnose with focus %s lists %s.", text_count(report, (double)rest),
                    rest < kind->seen ? "more" : "not shown", *examples ? ": " : "", examples,
                    *examples && rest > kind->objects.count ? ", …" : "", kind->code, rest == 1 ? "it" : "them");
}

/* A folded index would cost a second search to get its fix. */
static bool is_pressing(const Finding *finding)
{
    return finding->severity == SEVERITY_HIGH ||
           (finding->severity == SEVERITY_MEDIUM && text_equal(finding->code, "MISSING_INDEX"));
}

static size_t printed_bytes(const Finding *finding)
{
    const char *parts[] = {finding->code, finding->object,  finding->message,
                           finding->fix,  finding->caution, finding->sql};
    size_t bytes = FRAME_BYTES;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        bytes += parts[i] ? strlen(parts[i]) : 0;
    return bytes;
}

/* Spells out `room` findings at most. */
static void fold(Report *report, size_t kept, size_t room)
{
    LIST(Kind) kinds = {0};
    FOR_EACH (finding, &report->findings) {
        Kind *kind = NULL;
        FOR_EACH (known, &kinds)
            if (text_equal(known->code, finding->code))
                kind = known;
        kind = kind ? kind : LIST_ADD(report, &kinds);
        kind->code = finding->code;
        if (++kind->seen <= (is_pressing(finding) ? MAX(kept, KEPT_IF_PRESSING) : kept) && room > 0) {
            room--;
            continue;
        }
        kind->folded++;
        if (finding->object && kind->objects.count < NAMED_IN_FOLD)
            *LIST_ADD(report, &kind->objects) = finding->object;
        if (kind->summary)
            finding->code = NULL;
        else
            kind->summary = finding;
    }
    /* A summary of one would be as long as the finding itself, and is worth it only for lack of room. */
    FOR_EACH (kind, &kinds)
        if (kind->summary && (kind->folded > 1 || (room == 0 && printed_bytes(kind->summary) > SUMMARY_BYTES)))
            summarize(report, kind, kind->folded);
    findings_drop(report, has_no_code, NULL);
}

void findings_fold(Report *report, size_t kept, size_t most_bytes)
{
    report_sort_findings(report);
    size_t count = report->findings.count;
    if (count == 0)
        return;
    Finding *all = NEW_ARRAY(report, Finding, count);
    memcpy(all, report->findings.items, count * sizeof *all);
    for (size_t room = SIZE_MAX;; room = MIN(room, report->findings.count) - 1) {
        memcpy(report->findings.items, all, count * sizeof *all);
        report->findings.count = count;
        fold(report, kept, room);
        size_t bytes = 0;
        FOR_EACH (finding, &report->findings)
            bytes += printed_bytes(finding);
        if (bytes <= most_bytes || MIN(room, report->findings.count) <= ALWAYS_SPELLED_OUT)
            break;
    }
    talloc_free(all);
}
