/* Debian's Lua includes this file, which its packaging makes. */
#define DEB_HOST_MULTIARCH "none"
