/* Two libraries are made of this: the 32-bit stand-in for the shim, and a libc.so.6 without symbols to link against. */
typedef int Nothing;
