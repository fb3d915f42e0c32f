#include "unit.h"

#include "base/json_writer.h"
#include "base/nearest.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/utf8.h"

static void figures_read_naturally(void **state)
{
    assert_string_equal(text_count(*state, 210433), "210,433");
    assert_string_equal(text_count(*state, -1000), "-1,000");
    assert_string_equal(text_count(*state, 12), "12");
    assert_string_equal(text_size(*state, 1536.0 * 1024 * 1024), "1.5 GB");
    assert_string_equal(text_duration(*state, 340), "340 ms");
    assert_string_equal(text_duration(*state, 9000000), "2.5 h");
}

static void invalid_utf8_is_recognized(void **state)
{
    (void)state;
    static const char *const invalid[] = {"\xc0\x80", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                                          "\xe6\x97", "\x80",         "\xc3("};
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(utf8_is_valid(invalid[i], strlen(invalid[i])));
    assert_true(utf8_is_valid("aé日😀", 10));
    assert_int_equal(utf8_prefix("aé日", 6, 5), 3);
}

static void scanning_by_words_finds_every_byte(void **state)
{
    (void)state;
    for (int byte = 0; byte < 256; byte++) {
        for (size_t place = 0; place < 20; place++) {
            char text[20];
            memset(text, 'a', sizeof text);
            text[place] = (char)byte;
            bool is_plain = byte >= ' ' && byte <= '~' && byte != '|' && byte != '\\';
            assert_int_equal(scan_plain(text, sizeof text, '|', '\\'), is_plain ? sizeof text : place);
        }
    }
}

static void a_long_list_ends_in_a_count(void **state)
{
    TextList names = text_split(*state, "a,b,c", ',');
    assert_string_equal(text_join_first(*state, &names, "; ", 3), "a; b; c");
    assert_string_equal(text_join_first(*state, &names, ", ", 2), "a, b and 1 more");
}

static void json_is_one_valid_line(void **state)
{
    Buffer out = buffer_new(*state);
    JsonWriter *json = &(JsonWriter){&out};
    write_open(json, '[');
    write_string(json, "\"\\\n\x01\x7fé\xff");
    write_raw(json, "{\"a\":\n1}");
    write_string(json, NULL);
    write_close(json, ']');
    assert_string_equal(buffer_text(&out), "[\"\\\"\\\\\\n\\u0001\x7fé" UTF8_REPLACEMENT "\",{\"a\": 1},null]");
}

static void the_nearest_names_come_first(void **state)
{
    static const char *const names[] = {"products", "order_items", "Orders", "borders", "reviews"};
    Nearest nearest = {.typed = "odrers"};
    Nearest far = {.typed = "invoices"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        nearest_offer(&nearest, names[i], names[i]);
        nearest_offer(&far, names[i], names[i]);
    }
    assert_string_equal(nearest_question(*state, &nearest), "Did you mean Orders or borders?");
    assert_null(nearest_question(*state, &far));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(figures_read_naturally),      TEST(invalid_utf8_is_recognized), TEST(scanning_by_words_finds_every_byte),
        TEST(a_long_list_ends_in_a_count), TEST(json_is_one_valid_line),     TEST(the_nearest_names_come_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
