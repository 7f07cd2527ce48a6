// A driver with the fault that the compiler's command line picks.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#if defined(CRASH_IN_BUILD)
// Stands in front of the real loader.
int clBuildProgram(void) { return raise(SIGSEGV); }
#else
int clIcdGetPlatformIDsKHR(unsigned room, void *platforms, unsigned *count) {
	if (count) *count = 0;
#if defined(CRASH)
	raise(SIGSEGV);
#elif defined(HANG)
	for (;;) pause();
#endif
	puts("drivers talk on stdout");
	return -1001;
}

int clGetPlatformInfo(void) { return -32; }

void *clGetExtensionFunctionAddress(const char *name) {
	return name[2] == 'I' ? (void *)clIcdGetPlatformIDsKHR : (void *)clGetPlatformInfo;
}
#endif

#if defined(X11)
void *XOpenDisplay(const char *name) { return NULL; }
#endif
