#include "schema/common/name_fit.h"

#include "schema/common/pattern.h"

#include <criterion/criterion.h>

#define VECTOR(type) "std::vector<" type ", std::allocator<" type "> >"
#define GET "leveldb::DBImpl::Get(leveldb::ReadOptions const&, leveldb::Slice const&)"

static const char *const names[] = {
    GET,
    VECTOR("graph::Edge") "::push_back(graph::Edge const&)",
    VECTOR("graph::Node") "::push_back(graph::Node const&)",
    "void geo::draw<geo::Circle<float>, geo::Canvas>(int)",
    "void geo::draw<geo::Circle<float>, geo::Canvas>(long)",
    "std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char const*)",
    "app::Server::run(std::string const&)::{lambda(int, int)#1}::operator()(int, int) const",
    "<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop::with::a::longer::path",
    "a_function_of_c_whose_name_alone_is_wider_than_the_room_for_it",
    "a region whose name has spaces and is wider than the room",
};

static NameSet *all_names(void) {
    NameSet *set = name_set_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        name_set_add(set, names[i]);
    return set;
}

static void assert_fitted(char *fitted, const char *wanted) {
    cr_assert_str_eq(fitted, wanted, "%s", fitted);
    g_free(fitted);
}

Test(name_fit, template_arguments_and_parameters_go_first_and_then_outer_scopes) {
    assert_fitted(name_fit(NULL, GET, 0), GET);
    assert_fitted(name_fit(NULL, GET, 40), "leveldb::DBImpl::Get");
    assert_fitted(name_fit(NULL, names[1], 50), "std::vector::push_back(graph::Edge const&)");
    assert_fitted(name_fit(NULL, "a_long_namespace::another_one::Table::find(int)", 26), "another_one::Table::find");
    assert_fitted(name_fit(NULL, names[8], 24), "a_function...room_for_it");
}

Test(name_fit, overloads_and_instances_stay_apart) {
    g_autoptr(NameSet) set = all_names();
    assert_fitted(name_fit(set, names[4], 30), "geo::draw(long)");
    assert_fitted(name_fit(set, names[2], 41), "std::vector<...Node...>::push_back(...)");
    static const char *const inlined[] = {
        "match<__gnu_cxx::__normal_iterator<char const*, std::string>, char>",
        "match<__gnu_cxx::__normal_iterator<char const*, std::string>, std::allocator<int> >",
        "bool std::match<std::string, std::allocator<char> >(std::string const&)"};
    for (size_t i = 0; i < G_N_ELEMENTS(inlined); i++)
        name_set_add(set, inlined[i]);
    assert_fitted(name_fit(set, inlined[0], 30), "match<...char>");
    assert_fitted(name_fit(set, inlined[1], 30), "match<...allocator...>");
}

Test(name_fit, a_word_that_the_rival_has_elsewhere_is_tied_to_its_place) {
    static const char *const maps[] = {"std::map<std::string, long, std::less<std::string> >::at(key const&)",
                                       "std::map<long, std::string, std::less<long> >::at(key const&)"};
    g_autoptr(NameSet) set = name_set_new();
    name_set_add(set, maps[1]);
    assert_fitted(name_fit(set, maps[0], 40), "std::map<std::string...>::at(...)");
}

Test(name_fit, what_is_shown_finds_that_function_and_no_other) {
    g_autoptr(NameSet) set = all_names();
    for (size_t width = 24; width < 90; width++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            g_autofree char *shown = name_fit(set, names[i], width);
            cr_assert_leq(strlen(shown), MAX(width, 34), "%s", shown);
            for (size_t other = 0; other < G_N_ELEMENTS(names); other++)
                cr_assert_eq(pattern_matches(shown, names[other], NULL), other == i, "%s and %s", shown, names[other]);
        }
}

Test(name_fit, a_stack_keeps_its_inner_frames_and_the_one_that_sets_it_apart) {
    static const char *const stacks[] = {"main;serve;on_read;dispatch;decode_the_request;parse_headers;copy",
                                         "main;serve;on_timer;dispatch;decode_the_request;parse_headers;copy"};
    g_autoptr(NameSet) set = name_set_new();
    name_set_add_stack(set, stacks[0]);
    assert_fitted(name_fit_stack(set, stacks[0], 42), "...;decode_the_request;parse_headers;copy");
    name_set_add_stack(set, stacks[1]);
    assert_fitted(name_fit_stack(set, stacks[0], 42), "...;on_read;...;parse_headers;copy");
}

Test(name_fit, a_module_may_stand_in_the_place_of_a_file) {
    cr_assert_eq(pattern_fit_in_module("libz:inflate", "inflate", NULL, "libz.so.1"), FIT_EXACT);
    cr_assert_eq(pattern_fit_in_module("[kernel]:read", "read", NULL, "[kernel]"), FIT_EXACT);
    cr_assert_eq(pattern_fit_in_module("[kernel]:read", "read", "read.c", "libc.so.6"), FIT_NONE);
}
