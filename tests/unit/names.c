#include "schema/common/near_names.h"
#include "schema/common/pattern.h"

#include <criterion/criterion.h>

Test(names, optional_parts_go_and_operators_keep_their_brackets) {
    static const struct {
        const char *name;
        unsigned parts;
        const char *shortened;
    } cases[] = {
        {"shapes::Square<int>::area() const", 0, "shapes::Square::area"},
        {"shapes::Square<int>::area() const", NAME_TEMPLATES, "shapes::Square<int>::area"},
        {"shapes::Square<int>::area() const", NAME_PARAMETERS, "shapes::Square::area()"},
        {"f(char const*, unsigned int) [clone .cold]", NAME_ALL_PARTS, "f(char const*,unsigned int)"},
        {"(anonymous namespace)::name[abi:cxx11](int)", 0, "name"},
        {"std::vector<int> make<std::pair<int, int> >(void (*)(int))", 0, "std::vector make"},
        {"bool operator< <int>(Box<int>, Box<int>)", 0, "bool operator<"},
        {"Box::operator->() const", 0, "Box::operator->"},
        {"run(int)::{lambda(int)#1}::operator()(int) const", 0, "run::{lambda(int)#1}::operator()"},
        {"<app::Job<T> as app::Work>::go", 0, "app::Job::go"},
        {"<app::Job<T> as app::Work>::go", NAME_TEMPLATES, "<app::Job<T>as app::Work>::go"},
        {"<app::Job<u32>>::new::{closure#0}", 0, "app::Job::new::{closure#0}"},
        {"<[T] as core::fmt::Debug>::fmt", 0, "[T]::fmt"},
        {"app::apply::<fn(u32) -> u32, u8>::inner", 0, "app::apply::inner"},
        {"core::slice::<impl [T]>::sort", 0, "core::slice::sort"},
        {"main.(*server).handle", 0, "main.(*server).handle"},
        {"main.sum[go.shape.int]", 0, "main.sum"},
        {"main.sum[go.shape.int]", NAME_TEMPLATES, "main.sum[go.shape.int]"},
        {"unbalanced<(", 0, "unbalanced"},
    };
    g_autoptr(GString) shortened = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        name_shorten(cases[i].name, cases[i].parts, shortened);
        cr_assert_str_eq(shortened->str, cases[i].shortened, "got %s", shortened->str);
    }
}

Test(names, a_pattern_finds_a_rust_method_by_its_type) {
    cr_assert(pattern_matches("Job::g*", "<app::Job<T> as app::Work>::go", NULL));
    cr_assert(pattern_matches("app::*", "<app::Job<T> as core::ops::Drop>::drop", NULL));
    cr_assert_not(pattern_matches("core::*", "<app::Job<T> as core::ops::Drop>::drop", NULL));
}

Test(names, a_function_is_named_in_the_same_ways_wherever_it_is_asked_for) {
    static const char *const name = "leveldb::DBImpl::Get<int>(leveldb::Slice const&, char*)";
    static const struct {
        const char *pattern;
        PatternFit fit;
    } cases[] = {{"leveldb::DBImpl::Get<int>(leveldb::Slice const&, char*)", FIT_EXACT},
                 {"leveldb::DBImpl::Get", FIT_SHORTENED},
                 {"::leveldb::DBImpl::Get", FIT_SHORTENED},
                 {"DBImpl::Get", FIT_IN_SCOPE},
                 {"DBImpl::Get<int>", FIT_IN_SCOPE},
                 {"Get(leveldb::Slice const &,char *)", FIT_IN_SCOPE},
                 {"db/impl.cc:DBImpl::Get", FIT_IN_SCOPE},
                 {"*.cc:Get", FIT_IN_SCOPE},
                 {"DBImpl::G*", FIT_GLOB},
                 {"impl.cc:", FIT_GLOB},
                 {"Impl::Get", FIT_NONE},
                 {"Get<long>", FIT_NONE},
                 {"other.cc:Get", FIT_NONE}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_eq(pattern_fit(cases[i].pattern, name, "/src/db/impl.cc"), cases[i].fit, "%s", cases[i].pattern);
}

Test(names, a_tail_starts_at_a_scope_or_after_a_return_type) {
    cr_assert(name_ends_with("a::b::area", "b::area"));
    cr_assert(name_ends_with("char*make", "make"));
    cr_assert_not(name_ends_with("a::subarea", "area"));
}

Test(names, distance_counts_a_swap_once_and_case_not_at_all) {
    cr_assert_eq(name_distance("Render", "rendeR", 3), 0);
    cr_assert_eq(name_distance("redner", "render", 3), 1);
    cr_assert_eq(name_distance("kitten", "sitting", 3), 3);
    cr_assert_gt(name_distance("kitten", "sitting", 1), 1);
}
