/* Stands in front of libstdc++'s header of this name in a program that is built with -finstrument-functions.
 *
 * From C++20 on, libstdc++ declares members such as std::allocator<char>::allocate() to be instantiated elsewhere but
 * always inlined, and the library has no copy of them. clang hands their addresses to the hooks, so the program would
 * not link. This has the program instantiate them itself. */
#include_next <bits/c++config.h>

#if defined __clang__ && __cplusplus > 201703L
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0
#endif
